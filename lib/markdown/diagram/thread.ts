import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { builtFile } from "../../build/pack.ts";
import { serial } from "../../runtime/serial.ts";
import { DIAGRAM_HEAP_MIB, DIAGRAM_TIMEOUT_MS } from "../limits.ts";
import type { Outcome } from "./outcome.ts";

const START_TIMEOUT_MS = 15_000;
const IDLE_MS = 30_000;

/** Runs Mermaid on a thread that is there only while in use, one diagram at a time. */
export class MermaidThread {
  readonly #enqueue = serial();
  readonly #timeoutMs: number;
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;

  constructor(timeoutMs = DIAGRAM_TIMEOUT_MS) {
    this.#timeoutMs = timeoutMs;
  }

  draw(source: string): Promise<Outcome> {
    return this.#enqueue(async () => {
      clearTimeout(this.#idle);
      try {
        const worker = this.#worker ?? (await this.#start());
        worker.postMessage(source);
        const [outcome] = await once(worker, "message", { signal: AbortSignal.timeout(this.#timeoutMs) });
        this.#idle = setTimeout(() => this.#stop(), IDLE_MS).unref();
        return outcome;
      } catch (error) {
        this.#stop();
        const isSlow = error instanceof Error && error.name === "AbortError";
        return { kind: "skipped", message: isSlow ? "It took too long." : "Mermaid could not be run." };
      }
    });
  }

  async #start(): Promise<Worker> {
    const worker = new Worker(builtFile("diagram-worker.js"), {
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: DIAGRAM_HEAP_MIB },
    });
    this.#worker = worker;
    worker.on("error", () => {}).unref();
    await once(worker, "message", { signal: AbortSignal.timeout(START_TIMEOUT_MS) });
    return worker;
  }

  #stop(): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
  }
}
