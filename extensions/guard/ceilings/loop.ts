import { hash } from "node:crypto";
import { isRecord } from "../../../lib/config/files.ts";

/**
 * Counts how often each call has failed with nothing new done in between. Edit and test, again and again, is no loop,
 * since each edit is new. Reading one file between two tries of one edit is.
 */
export class LoopDetector {
  readonly #failures = new Map<string, number>();
  readonly #succeeded = new Set<string>();

  /** Returns how often this call has now failed. */
  observe(tool: string, input: unknown, failed: boolean): number {
    const key = hash("sha1", JSON.stringify([tool, input], sortKeys));
    if (failed) {
      this.#failures.set(key, (this.#failures.get(key) ?? 0) + 1);
    } else {
      if (!this.#succeeded.has(key)) this.#failures.clear();
      this.#succeeded.add(key);
      this.#failures.delete(key);
    }
    return this.#failures.get(key) ?? 0;
  }
}

/** For `JSON.stringify`: the order of an object's keys makes no difference. */
export function sortKeys(_key: string, value: unknown): unknown {
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)));
}
