import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import which from "which";
import { builtFile } from "../../../lib/build/pack.ts";
import { contains } from "../../../lib/fs/path.ts";
import type { Session } from "../../../lib/hub/session.ts";
import { compileCaches } from "../../../lib/pi/installation.ts";
import { scriptLaunch } from "../../../lib/runtime/platform.ts";
import { workspaceOf } from "../rules/workspace.ts";
import type { Requests } from "./protocol.ts";

type Message = { ticket: string; answer?: never; error?: string } | { question: string; host: string; port: number };

/** Why a connection is refused, or nothing if it may be made. */
type ConnectionCheck = (host: string, port: number) => Promise<string | undefined>;

/** Starts the sandbox's host process and sends it requests. */
export class Runtime {
  /** Writable by commands. */
  readonly tempDir: string;
  /** Not writable by them. */
  readonly ownDir: string;
  readonly programs: Requests["start"]["given"];
  checkConnection: ConnectionCheck = async () => "no command is running";
  readonly #folder: string;
  readonly #child: ChildProcess;
  readonly #waiting = new Map<string, PromiseWithResolvers<never>>();
  #isUsed = false;

  constructor(session: Session) {
    const workspace = workspaceOf(session.ctx.cwd).top;
    const launch = scriptLaunch(builtFile("sandbox-host.js"));
    this.#folder = realpathSync(mkdtempSync(join(tmpdir(), "belay-")));
    this.tempDir = join(this.#folder, "tmp");
    this.ownDir = join(this.#folder, "own");
    for (const dir of [this.tempDir, this.ownDir]) mkdirSync(dir);
    // A command could put a program of its own in a folder of the workspace that is on PATH.
    const folders = (process.env.PATH ?? "").split(delimiter);
    const path = folders
      .filter((dir) => isAbsolute(dir) && (workspace === "/" || !contains(workspace, dir)))
      .join(delimiter);
    const find = (name: string): string | undefined => which.sync(name, { path, nothrow: true }) ?? undefined;
    this.programs = { bwrapPath: find("bwrap"), socatPath: find("socat") };

    this.#child = spawn(process.execPath, [...launch.args, this.#folder], {
      cwd: this.ownDir,
      env: {
        NODE_COMPILE_CACHE: compileCaches().node,
        ...process.env,
        ...launch.env,
        PATH: path,
        TMPDIR: this.ownDir,
        NODE_OPTIONS: "",
      },
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      // It cleans up after a Pi whose whole process group was killed.
      detached: true,
    });
    this.#child.on("message", async (message: Message) => {
      if ("ticket" in message) return this.#settle(message);
      const refusal = await this.checkConnection(message.host, message.port).catch(() => "the question failed");
      await this.request("answer", { question: message.question, refusal }).catch(() => undefined);
    });
    for (const ending of ["error", "exit"]) this.#child.on(ending, () => this.#abandon());
    session.onEnd(() => this.close());
  }

  get isRunning(): boolean {
    return this.#child.connected;
  }

  request<Name extends keyof Requests>(name: Name, given: Requests[Name]["given"]): Promise<Requests[Name]["answer"]> {
    const ticket = crypto.randomUUID();
    const reply = Promise.withResolvers<never>();
    this.#isUsed = true;
    this.#waiting.set(ticket, reply);
    this.#child.send({ ticket, name, given }, (error) => error && this.#abandon());
    return reply.promise;
  }

  async close(): Promise<void> {
    if (this.isRunning) {
      const exited = once(this.#child, "exit");
      // Unused, it has nothing to clean up, and may still be loading.
      if (this.#isUsed) this.#child.disconnect();
      else this.#child.kill();
      await exited;
    }
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #settle({ ticket, answer, error }: Extract<Message, { ticket: string }>): void {
    const reply = this.#waiting.get(ticket);
    this.#waiting.delete(ticket);
    if (error === undefined) reply?.resolve(answer as never);
    else reply?.reject(new Error(error));
  }

  #abandon(): void {
    for (const ticket of this.#waiting.keys()) this.#settle({ ticket, error: "the sandbox's process has ended" });
  }
}
