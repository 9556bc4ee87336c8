import { DAY_MS } from "../../../lib/runtime/time.ts";
import type { Schema, Store } from "../../../lib/store/store.ts";
import { ChainCheck, type ChainEnd, type ChainResult, GENESIS, hashOf, type Link } from "./chain.ts";
import type { AuditEvent, EntryPage, Origin } from "./entry.ts";

const WRITTEN = "coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'audit'), 0)";

export const AUDIT: Schema = {
  name: "audit",
  migrations: [
    // AUTOINCREMENT remembers the highest number, so entries cut from the end leave a gap.
    `CREATE TABLE audit (
       seq INTEGER PRIMARY KEY AUTOINCREMENT, prev TEXT NOT NULL, hash TEXT NOT NULL, body TEXT NOT NULL
     ) STRICT;
     CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit
     BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END;
     CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit
     WHEN OLD.seq > coalesce((SELECT body ->> 'through' FROM audit ORDER BY seq DESC LIMIT 1), 0)
     BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END`,
  ],
};

/** A repository's audit log: one hash chain, to which all its Pi processes append. */
export class AuditLog {
  readonly #store: Store;
  /** The last entry that this process appended. */
  #end: ChainEnd | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  append(origin: Origin, event: AuditEvent, at = Date.now()): void {
    const follow = ({ seq: last, hash: prev }: ChainEnd): ChainEnd | undefined => {
      const seq = last + 1;
      const body = JSON.stringify({ seq, at, ...origin, ...event });
      const hash = hashOf(prev, body);
      const insert = `INSERT INTO audit SELECT ?1, ?2, ?3, ?4 WHERE ?1 = 1 + ${WRITTEN}`;
      return this.#store.run(insert, seq, prev, hash, body) > 0 ? { seq, hash } : undefined;
    };
    // The end need not be read, unless another process has appended since this one did.
    this.#end =
      (this.#end && follow(this.#end)) ??
      this.#store.transaction(() => {
        const newest = this.#store.get<Link>("SELECT hash FROM audit ORDER BY seq DESC LIMIT 1");
        return follow({ seq: this.#written(), hash: newest?.hash ?? GENESIS });
      });
  }

  /** All or none, at little more than the cost of one. */
  appendAll(origin: Origin, entries: readonly { event: AuditEvent; at: number }[]): void {
    try {
      this.#store.transaction(() => {
        for (const { event, at } of entries) this.append(origin, event, at);
      });
    } catch (error) {
      this.#end = undefined;
      throw error;
    }
  }

  /** Removes the oldest entries, up to the first that is younger than `days`, and puts that on the chain. */
  expire(days: number, now = Date.now()): void {
    this.#store.transaction(() => {
      const check = new ChainCheck();
      let last: (Link & { seq: number }) | undefined;
      const old = `SELECT * FROM audit WHERE seq < coalesce(
        (SELECT seq FROM audit WHERE iif(json_valid(body), body ->> 'at' >= ?, 1) ORDER BY seq LIMIT 1), 1e18) ORDER BY seq`;
      for (last of this.#store.each<Link & { seq: number }>(old, now - days * DAY_MS)) check.add(last);
      // A broken chain is kept as evidence: an entry may have been backdated to make it expire.
      if (!last || check.broken) return;
      this.append({ conversation: "" }, { type: "expiry", through: last.seq, last: last.hash }, now);
      // That entry may yet be rolled back.
      this.#end = undefined;
      this.#store.run("DELETE FROM audit WHERE seq <= ?", last.seq);
    });
  }

  /** Throws if an entry could not be written now. */
  tryAppend(): void {
    const undo = new Error("Only a trial");
    try {
      this.#store.transaction(() => {
        this.append({ conversation: "" }, { type: "change", detail: "" });
        throw undo;
      });
    } catch (error) {
      if (error !== undo) throw error;
    } finally {
      this.#end = undefined;
    }
  }

  links(): Iterable<Link> {
    return this.#store.each<Link>("SELECT prev, hash, body FROM audit ORDER BY seq");
  }

  verify(): ChainResult {
    const written = this.#written();
    const check = new ChainCheck();
    for (const link of this.links()) check.add(link);
    return check.result(written);
  }

  /** Nothing if that entry has expired or was never here. */
  hashAt(seq: number): string | undefined {
    return this.#store.get<Link>("SELECT hash FROM audit WHERE seq = ?", seq)?.hash;
  }

  /** The first entry that is still kept, or the next to be written. */
  oldest(): number {
    return this.#store.get<{ seq: number | null }>("SELECT min(seq) AS seq FROM audit")?.seq ?? this.#written() + 1;
  }

  /** The entries that follow `seq`, oldest first, and the `seq` of the last. One that is no longer JSON is left out. */
  after(seq: number, limit: number, conversation?: string): EntryPage {
    const rows = this.#store.all<{ seq: number; body: string }>(
      `SELECT seq, body FROM audit
       WHERE seq > ?1 AND iif(json_valid(body), ?3 IS NULL OR body ->> 'conversation' = ?3, 0) ORDER BY seq LIMIT ?2`,
      seq,
      limit,
      conversation ?? null,
    );
    return { entries: rows.map(({ body }) => JSON.parse(body)), through: rows.at(-1)?.seq ?? seq };
  }

  #written(): number {
    return this.#store.get<{ seq: number }>(`SELECT ${WRITTEN} AS seq`)?.seq ?? 0;
  }
}
