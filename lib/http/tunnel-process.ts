import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import stripAnsi from "strip-ansi";
import { Problem } from "../input/problem.ts";
import { sanitizeLine } from "../text/format.ts";
import type { TunnelLaunch } from "./tunnels.ts";

/** Under the 20 s that a page waits for an answer. */
const START_MS = 18_000;
/** How long a tunnel whose address is known has to last to count as started. */
const SETTLE_MS = 1000;
const LAST_OUTPUT_MS = 200;
/** Longer than the watcher waits before it kills the group. */
const GROUP_END_MS = 3000;
const LAST_LINES = 5;
const MAX_LINE = 4096;

/**
 * Becomes the program, and leaves a watcher in its process group. The watcher's input is a pipe from Pi, which closes
 * however Pi ends, `kill -9` included. It then ends the whole group.
 */
const WATCHED = `exec 3<&0
(trap '' TERM; read -r _ <&3; kill -TERM 0; sleep 2; kill -KILL 0) >/dev/null 2>&1 &
exec "$@" </dev/null 3<&-`;

/** A running tunnel program. */
export class TunnelProcess {
  /** Resolves when the program has ended, with a sentence that says how, and its last words. */
  readonly ended: Promise<string>;
  readonly #name: string;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #printed = Promise.withResolvers<string>();
  readonly #outputs: Promise<unknown>;
  readonly #port: number;
  readonly #lines: string[] = [];

  constructor({ name, argv, env }: TunnelLaunch, port: number) {
    this.#name = name;
    this.#port = port;
    // Not in the workspace, where a relative path or a config file would be the agent's.
    this.#child = spawn("/bin/sh", ["-c", WATCHED, "tunnel", ...argv], { cwd: "/", env, detached: true });
    this.#child.stdin.on("error", () => {});
    this.#outputs = Promise.all([this.#read(this.#child.stdout), this.#read(this.#child.stderr)]);
    const exit = new Promise<string>((resolve) => {
      this.#child.on("error", ({ message }) => resolve(message));
      this.#child.on("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
    });
    this.ended = exit.then(async (how) => {
      this.#child.stdin.destroy();
      // Something that it started may still hold its output open.
      await Promise.race([this.#outputs, sleep(LAST_OUTPUT_MS)]);
      return `${name} ended (${how}).${this.#lastWords()}`;
    });
  }

  /** The origin that the program prints, or `known` once it has not failed at once. Stops it on a failure. */
  async origin(known?: string): Promise<string> {
    const wait = sleep(known ? SETTLE_MS : START_MS, known, { ref: false });
    const failure = this.ended.then((message) => ({ message }));
    const first = await Promise.race([wait, failure, ...(known ? [] : [this.#printed.promise])]);
    if (typeof first === "string") return first;
    void this.stop();
    const silent = `${this.#name} printed no address in ${START_MS / 1000} s, and was stopped.${this.#lastWords()}`;
    throw new Problem(409, first?.message ?? silent, "tunnel");
  }

  async stop(): Promise<void> {
    this.#child.stdin.destroy();
    await this.ended;
    // A command's shell ends at once, while the program under it may still hold the tunnel's address.
    await Promise.race([this.#outputs, sleep(GROUP_END_MS, undefined, { ref: false })]);
  }

  #read(output: NodeJS.ReadableStream): Promise<void> {
    let partial = "";
    output.setEncoding("utf8");
    output.on("data", (text: string) => {
      const lines = (partial + text).split(/[\r\n]/);
      partial = lines.pop()?.slice(0, MAX_LINE) ?? "";
      for (const line of lines) this.#note(line);
    });
    return new Promise((resolve) => output.on("error", () => {}).on("close", () => resolve(this.#note(partial))));
  }

  #note(raw: string): void {
    const line = stripAnsi(raw.slice(0, MAX_LINE)).trim();
    if (!line) return;
    const origin = originIn(line, this.#port);
    if (origin) this.#printed.resolve(origin);
    if (this.#lines.push(line) > LAST_LINES) this.#lines.shift();
  }

  /** A tunnel may log the paths that it was asked for, and those hold reviewers' tokens. */
  #lastWords(): string {
    const lines = this.#lines.map((line) => sanitizeLine(line.replace(/(\/\w+\/)[\w-]{22}(?![\w-])/g, "$1…"), 300));
    return lines.length > 0 ? ` Its last words:\n${lines.join("\n")}` : " It printed nothing.";
  }
}

/** The first URL that has no path and is not the listener's own. Links to terms, docs and sign-in pages have a path. */
function originIn(line: string, listenerPort: number): string | undefined {
  const urls = (line.match(/https?:\/\/[^\s"'<>|,()]+/g) ?? []).flatMap((text) => URL.parse(text) ?? []);
  const isListener = ({ hostname, port }: URL): boolean =>
    ["127.0.0.1", "localhost"].includes(hostname) && port === String(listenerPort);
  const isPlain = (url: URL): boolean => url.href === `${url.origin}/` && /^[\w.:[\]-]*[\w\]]$/.test(url.hostname);
  return urls.find((url) => isPlain(url) && !isListener(url))?.origin;
}
