import { createHash } from "node:crypto";
import type { Schema, Store } from "../../../lib/store/store.ts";
import type { NumberedLines } from "./follow.ts";
import type { Side } from "./view.ts";

export const diffSchema: Schema = {
  name: "diff",
  migrations: [
    `CREATE TABLE diff_reviews (id TEXT PRIMARY KEY, subject TEXT NOT NULL) STRICT;
     CREATE INDEX diff_reviews_by_subject ON diff_reviews (subject);
     CREATE TABLE diff_anchors (
       id INTEGER PRIMARY KEY, -- a comment's revision
       digest TEXT NOT NULL UNIQUE,
       path TEXT NOT NULL,
       side TEXT NOT NULL,
       text TEXT NOT NULL -- that side as it was then, as JSON
     ) STRICT;`,
  ],
};

/** The reviews there have been, and the files as they stood when someone commented on them. */
export class Anchors {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** The newest review under `key`, which names a checkout, a branch and a base. The checkout may have moved since. */
  latest(key: string): string | undefined {
    const sql = `SELECT id FROM diff_reviews
      WHERE json_remove(subject, '$[0]') = json_remove(?, '$[0]') ORDER BY rowid DESC`;
    return this.#store.get<{ id: string }>(sql, key)?.id;
  }

  begin(key: string): string {
    const id = `diff-${crypto.randomUUID()}`;
    this.#store.run("INSERT INTO diff_reviews VALUES (?, ?)", id, key);
    return id;
  }

  /** Stores one side of a file, unless that very text is stored, and returns its id. */
  save(path: string, side: Side, text: NumberedLines): number {
    const json = JSON.stringify(text);
    const digest = createHash("sha256")
      .update(JSON.stringify([path, side]))
      .update(json)
      .digest("hex");
    this.#store.run("INSERT OR IGNORE INTO diff_anchors VALUES (NULL, ?, ?, ?, ?)", digest, path, side, json);
    return this.#store.get<{ id: number }>("SELECT id FROM diff_anchors WHERE digest = ?", digest)?.id ?? 0;
  }

  place(id: number): { path: string; side: Side } | undefined {
    return this.#store.get("SELECT path, side FROM diff_anchors WHERE id = ?", id);
  }

  text(id: number): NumberedLines {
    return JSON.parse(
      this.#store.get<{ text: string }>("SELECT text FROM diff_anchors WHERE id = ?", id)?.text ?? "[]",
    );
  }
}
