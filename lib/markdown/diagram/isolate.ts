import { type ChildProcess, spawn } from "node:child_process";
import { builtFile } from "../../build/pack.ts";
import { scriptLaunch } from "../../runtime/platform.ts";
import { serial } from "../../runtime/serial.ts";
import { DIAGRAM_HEAP_MIB, DIAGRAM_TIMEOUT_MS } from "../limits.ts";
import type { Outcome } from "./outcome.ts";

const START_TIMEOUT_MS = 15_000;
/** Long enough for the next diagram of a document. It is short, since the process outlives a conversation. */
const IDLE_MS = 3000;

class TimedOut extends Error {}

/**
 * Runs Mermaid, one diagram at a time, in a process that is there only while in use. Not a thread: once one has
 * ended, Bun no longer calls Pi's `exit` handlers.
 */
export class MermaidProcess {
  readonly #enqueue = serial();
  readonly #timeoutMs: number;
  #child: ChildProcess | undefined;
  #idle: NodeJS.Timeout | undefined;

  constructor(timeoutMs = DIAGRAM_TIMEOUT_MS) {
    this.#timeoutMs = timeoutMs;
  }

  draw(source: string): Promise<Outcome> {
    return this.#enqueue(async () => {
      clearTimeout(this.#idle);
      try {
        const child = this.#child?.connected ? this.#child : await this.#start();
        child.send(source, () => {});
        const outcome = await nextMessage<Outcome>(child, this.#timeoutMs);
        this.#idle = setTimeout(() => this.#stop(), IDLE_MS).unref();
        return outcome;
      } catch (error) {
        this.#stop();
        return { kind: "skipped", message: error instanceof TimedOut ? "It took too long." : "Mermaid stopped." };
      }
    });
  }

  async #start(): Promise<ChildProcess> {
    const { args, env } = scriptLaunch(builtFile("mermaid-process.js"));
    const child = spawn(process.execPath, args, {
      // None of Pi's keys or Node options. A Gantt chart's dates have no time zone, so none may shift them.
      env: { ...env, TZ: "UTC", NODE_OPTIONS: `--max-old-space-size=${DIAGRAM_HEAP_MIB}` },
      cwd: builtFile(),
      windowsHide: true,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.#child = child;
    // It must not keep Pi running, and ends by itself when Pi's end of the channel closes.
    child.on("error", () => {}).unref();
    // Bun has no such method: there, the call above covers the channel.
    child.channel?.unref?.();
    await nextMessage(child, START_TIMEOUT_MS);
    return child;
  }

  #stop(): void {
    this.#child?.kill("SIGKILL");
    this.#child = undefined;
  }
}

function nextMessage<Message>(child: ChildProcess, timeoutMs: number): Promise<Message> {
  const { promise, resolve, reject } = Promise.withResolvers<Message>();
  const timer = setTimeout(() => reject(new TimedOut()), timeoutMs);
  child.on("message", resolve).on("error", reject).on("exit", reject);
  return promise.finally(() => {
    clearTimeout(timer);
    child.off("message", resolve).off("error", reject).off("exit", reject);
  });
}
