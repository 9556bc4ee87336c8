import { createHash } from "node:crypto";

/** Longer than a tab's pause between two polls. */
const LINGER_MS = 3000;
const KEEP_MS = 5 * 60_000;

/** Why a link ended, for each tab that was between two polls at that moment. Only that tab can collect it. */
export class Farewells {
  readonly #reasons = new Map<string, { reason: string; collect(): void }>();
  readonly #awaited = new Set<Promise<void>>();

  add(token: string, tab: string, reason: string): void {
    const key = keyOf(token, tab);
    const { promise, resolve } = Promise.withResolvers<void>();
    const collect = (): void => {
      clearTimeout(linger);
      this.#awaited.delete(promise);
      resolve();
    };
    const linger = setTimeout(collect, LINGER_MS);
    this.#awaited.add(promise);
    this.#reasons.set(key, { reason, collect });
    setTimeout(() => this.#reasons.delete(key), KEEP_MS).unref();
  }

  take(token: string, tab: string): string | undefined {
    const key = keyOf(token, tab);
    const found = this.#reasons.get(key);
    this.#reasons.delete(key);
    found?.collect();
    return found?.reason;
  }

  /** Runs `close` once those tabs have had their chance, which is at once if there are none. */
  async afterCollection(close: () => void): Promise<void> {
    if (this.#awaited.size > 0) await Promise.all(this.#awaited);
    close();
  }
}

/** Hashed, so that the time of a lookup says nothing about a token. */
function keyOf(token: string, tab: string): string {
  return createHash("sha256").update(`${token} ${tab}`).digest("base64");
}
