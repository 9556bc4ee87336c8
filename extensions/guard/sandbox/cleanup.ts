import { type ChildProcess, spawn } from "node:child_process";
import { builtFile } from "../../../lib/build/pack.ts";
import { scriptLaunch } from "../../../lib/runtime/platform.ts";
import { signal } from "../../../lib/runtime/process.ts";
import { SYSTEM_PATH } from "../../../lib/runtime/programs.ts";
import type { Watched } from "./changes/vet.ts";

/** What has to be done if Pi is killed. */
export interface Leftovers {
  agentDir: string;
  git: string;
  /** A process whose end is the sandbox's. */
  pid?: number;
  /** Process groups that do not end by themselves. */
  groups?: number[];
  watched: Watched[];
  placeholders: string[];
  folders: string[];
}

/** A shell that waits for Pi's end, and then hands the last that it was told to `cleanup-process.ts`. */
export class Cleanup {
  readonly #path: string;
  #child: ChildProcess | undefined;
  #last = "";

  constructor(path: string) {
    this.#path = path;
  }

  update(leftovers: Leftovers): void {
    const line = `${JSON.stringify(leftovers)}\n`;
    const isRunning = this.#child?.exitCode === null && this.#child.signalCode === null;
    if (isRunning && line === this.#last) return;
    if (!isRunning) this.#child = this.#start();
    this.#child?.stdin?.write(line);
    this.#last = line;
  }

  close(): void {
    if (this.#child?.pid && this.#child.exitCode === null) signal(-this.#child.pid, "SIGKILL");
  }

  #start(): ChildProcess {
    const launch = scriptLaunch(builtFile("cleanup-process.js"));
    // Two lines, since the last may have been cut short.
    const script = 'last=$(tail -n 2); printf %s "$last" | "$@"';
    const child = spawn("/bin/sh", ["-c", script, "sh", process.execPath, ...launch.args], {
      cwd: "/",
      env: { ...launch.env, PATH: `${SYSTEM_PATH}:${this.#path}` },
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    });
    for (const each of [child, child.stdin]) each.on("error", () => {});
    child.unref();
    return child;
  }
}
