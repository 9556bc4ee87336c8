import { hash } from "node:crypto";
import type { Entry } from "./entry.ts";

export const GENESIS = "0".repeat(64);

/** One link. `body` is an entry as JSON, and `hash` covers it and all that came before. */
export interface Link {
  prev: string;
  hash: string;
  body: string;
}

export interface ChainEnd {
  seq: number;
  hash: string;
}

export type ChainResult = { ok: true; count: number; end: ChainEnd } | { ok: false; fault: string };

export function hashOf(prev: string, body: string): string {
  return hash("sha256", prev + body);
}

/** Follows a chain from its oldest link. It may start after entry 1 only where an `expiry` entry says so. */
export class ChainCheck {
  #start: ChainEnd | undefined;
  #end: ChainEnd = { seq: 0, hash: GENESIS };
  #expired: ChainEnd = this.#end;
  #count = 0;
  #fault: string | undefined;

  /** Whether the links so far fail to follow one another. */
  get broken(): boolean {
    return this.#fault !== undefined;
  }

  add(link: Link): void {
    if (this.#fault) return;
    if (link.hash !== hashOf(link.prev, link.body)) {
      this.#fault = `${this.#start ? `the entry after ${this.#end.seq}` : "the first entry"} has been altered`;
      return;
    }
    const entry = JSON.parse(link.body) as Entry;
    if (!this.#start) this.#start = { seq: entry.seq - 1, hash: link.prev };
    else if (entry.seq !== this.#end.seq + 1) this.#fault = `entry ${this.#end.seq} is followed by entry ${entry.seq}`;
    else if (link.prev !== this.#end.hash) this.#fault = `entry ${entry.seq} does not continue entry ${this.#end.seq}`;
    if (entry.type === "expiry") this.#expired = { seq: entry.through, hash: entry.last };
    this.#end = { seq: entry.seq, hash: link.hash };
    this.#count++;
  }

  /** `written` is how many entries are known to have been made. */
  result(written = 0): ChainResult {
    const start = this.#start ?? this.#end;
    if (this.#fault) return { ok: false, fault: this.#fault };
    if (start.seq !== this.#expired.seq || start.hash !== this.#expired.hash) {
      return { ok: false, fault: `the entries before ${start.seq + 1} are missing, and did not expire` };
    }
    if (this.#end.seq < written) return { ok: false, fault: `the entries after ${this.#end.seq} are missing` };
    return { ok: true, count: this.#count, end: this.#end };
  }
}
