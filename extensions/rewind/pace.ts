import { setImmediate } from "node:timers/promises";

const SLICE_MS = 20;

/** Lets long synchronous work share Pi's thread. On many small files it is several times as fast as asynchronous calls. */
export class Pace {
  readonly #signal: AbortSignal | undefined;
  #until = Date.now() + SLICE_MS;

  constructor(signal?: AbortSignal) {
    this.#signal = signal;
  }

  get isDue(): boolean {
    return Date.now() > this.#until;
  }

  async rest(): Promise<void> {
    await setImmediate();
    this.#signal?.throwIfAborted();
    this.#until = Date.now() + SLICE_MS;
  }
}
