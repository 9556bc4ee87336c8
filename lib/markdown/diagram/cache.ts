import type { Outcome } from "./outcome.ts";

const MAX_ENTRIES = 200;
const MAX_CHARS = 8 * 1024 * 1024;
const KEEP_MS = 3_600_000;
/** Long enough that writing and submitting a plan wait for a slow diagram once. Then it gets another try. */
const KEEP_SKIPPED_MS = 60_000;

interface Entry {
  outcome: Promise<Outcome>;
  chars: number;
  expiry?: NodeJS.Timeout;
}

/** Outcomes by source, finished or not. The least recently used go first. */
export class DiagramCache {
  readonly #entries = new Map<string, Entry>();

  get(source: string): Promise<Outcome> | undefined {
    const entry = this.#entries.get(source);
    if (!entry) return undefined;
    this.#entries.delete(source);
    this.#entries.set(source, entry);
    return entry.outcome;
  }

  async add(source: string, pending: Promise<Outcome>): Promise<Outcome> {
    const entry: Entry = { outcome: pending, chars: source.length };
    this.#entries.set(source, entry);
    const outcome = await pending;
    if (this.#entries.get(source) !== entry) return outcome;
    if (outcome.kind === "drawn") entry.chars += outcome.svg.length;
    const keepMs = outcome.kind === "skipped" ? KEEP_SKIPPED_MS : KEEP_MS;
    entry.expiry = setTimeout(() => this.#entries.delete(source), keepMs).unref();
    this.#evict();
    return outcome;
  }

  #evict(): void {
    let chars = [...this.#entries.values()].reduce((sum, entry) => sum + entry.chars, 0);
    for (const [source, entry] of this.#entries) {
      if (chars <= MAX_CHARS && this.#entries.size <= MAX_ENTRIES) return;
      chars -= entry.chars;
      clearTimeout(entry.expiry);
      this.#entries.delete(source);
    }
  }
}
