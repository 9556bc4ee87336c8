import type { Schema, Store } from "../../../lib/store/store.ts";

const HOUR_MS = 3_600_000;

export const SPEND: Schema = {
  name: "spend",
  migrations: [
    `CREATE TABLE spend (meter TEXT NOT NULL, at INTEGER NOT NULL, amount REAL NOT NULL) STRICT;
     CREATE INDEX spend_by_time ON spend (meter, at, amount)`,
  ],
};

export type Meter = "actions" | "cost";

/** From when each meter counts. */
const SINCE: Record<Meter, (now: number) => number> = {
  actions: (now) => now - HOUR_MS + 1,
  cost: (now) => new Date(now).setHours(0, 0, 0, 0),
};

/** What all of the person's Pi processes have used: actions in the last hour, and dollars since midnight. */
export class Ledger {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  used(meter: Meter, now = Date.now()): number {
    const sum = "SELECT total(amount) AS used FROM spend WHERE meter = ? AND at >= ?";
    return this.#store.get<{ used: number }>(sum, meter, SINCE[meter](now))?.used ?? 0;
  }

  add(meter: Meter, amount: number, at = Date.now()): void {
    this.#store.transaction(() => {
      // Two days, since another process may be in another time zone.
      this.#store.run("DELETE FROM spend WHERE meter = ? AND at < ?", meter, at - 48 * HOUR_MS);
      this.#store.run("INSERT INTO spend VALUES (?, ?, ?)", meter, at, amount);
    });
  }

  /** Counts one action if there is room. Of two processes that want the last one, only one gets it. */
  takeAction(ceiling: number, now = Date.now()): boolean {
    return this.#store.transaction(() => {
      const room = this.used("actions", now) < ceiling;
      if (room) this.add("actions", 1, now);
      return room;
    });
  }

  reset(meter: Meter): void {
    this.#store.run("DELETE FROM spend WHERE meter = ?", meter);
  }
}
