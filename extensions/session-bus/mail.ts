import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { nanoid } from "nanoid";
import { Problem } from "../../lib/input/problem.ts";
import type { Schema, Store } from "../../lib/store/store.ts";
import { count } from "../../lib/text/format.ts";

const MAX_WAITING = 1000;
const KEPT_MS = 30 * 24 * 3_600_000;

export const schema: Schema = {
  name: "session-bus",
  migrations: [
    `CREATE TABLE messages (
       key TEXT NOT NULL UNIQUE,
       recipient TEXT NOT NULL,
       sender TEXT NOT NULL, -- its name
       text TEXT NOT NULL,
       hops INTEGER NOT NULL,
       wakes INTEGER NOT NULL,
       aboutCards INTEGER NOT NULL,
       sentAt INTEGER NOT NULL,
       deliveredAt INTEGER
     ) STRICT;
     CREATE INDEX messages_by_recipient ON messages (recipient, deliveredAt);
     CREATE INDEX messages_by_delivery ON messages (deliveredAt);`,
  ],
};

export interface Message {
  key: string;
  sender: string;
  text: string;
  /** How many messages, this one included, have answered one another since a person spoke. */
  hops: number;
  wakes: number;
  aboutCards: number;
  sentAt: number;
}

/** The repository's messages. A recipient's flag file changes under the same lock, so no message waits without one. */
export class Mail {
  readonly #store: Store;
  readonly #flagOf: (recipient: string) => string;

  constructor(store: Store, flagOf: (recipient: string) => string) {
    this.#store = store;
    this.#flagOf = flagOf;
  }

  post(recipient: string, { sender, text, hops, wakes, aboutCards }: Omit<Message, "key" | "sentAt">): void {
    const store = this.#store;
    const flag = this.#flagOf(recipient);
    store.transaction(() => {
      const sql = "SELECT count(*) AS waiting FROM messages WHERE recipient = ? AND deliveredAt IS NULL";
      if ((store.get<{ waiting: number }>(sql, recipient)?.waiting ?? 0) >= MAX_WAITING) {
        throw new Problem(429, `That session has ${count(MAX_WAITING, "message")} waiting, and takes no more.`);
      }
      const key = nanoid(12);
      const values = [key, recipient, sender, text, hops, wakes, aboutCards, Date.now()];
      store.run("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)", ...values);
      store.run("DELETE FROM messages WHERE deliveredAt < ?", Date.now() - KEPT_MS);
      mkdirSync(dirname(flag), { recursive: true, mode: 0o700 });
      writeFileSync(flag, key, { mode: 0o600 });
    });
  }

  /** Marks what has `arrived` as delivered, and returns the rest in order. The lock waits out a sender's commit. */
  waiting(recipient: string, arrived: (key: string) => boolean): Message[] {
    const store = this.#store;
    return store.transaction(() => {
      const sql = "SELECT * FROM messages WHERE recipient = ? AND deliveredAt IS NULL ORDER BY rowid";
      const all = store.all<Message>(sql, recipient);
      for (const { key } of all)
        if (arrived(key)) store.run("UPDATE messages SET deliveredAt = ? WHERE key = ?", Date.now(), key);
      const rest = all.filter(({ key }) => !arrived(key));
      if (rest.length === 0) rmSync(this.#flagOf(recipient), { force: true });
      return rest;
    });
  }

  /** Oldest first. */
  latest(recipient: string, amount: number): Message[] {
    const sql = "SELECT * FROM messages WHERE recipient = ? ORDER BY rowid DESC LIMIT ?";
    return this.#store.all<Message>(sql, recipient, amount).reverse();
  }
}
