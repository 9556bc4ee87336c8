import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import type { Store } from "../../../lib/store/store.ts";
import type { NumberedLines } from "./shared/follow.ts";
import type { Side } from "./view.ts";

/** The reviews there have been, and the files as they stood when someone commented on them. */
export class Anchors {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** The secret with which the versions of files are keyed. */
  get versionKey(): string {
    const read = (): string | undefined =>
      this.#store.get<{ key: string }>("SELECT key FROM diff_key ORDER BY rowid")?.key;
    if (!read()) this.#store.run("INSERT INTO diff_key VALUES (?)", randomUUID());
    return read() ?? randomUUID();
  }

  /** The newest review under `key`, which names a checkout, a branch and a base. The checkout may have moved since. */
  latest(key: string): string | undefined {
    const sql = `SELECT id, subject = ?1 AS isHere, json_extract(subject, '$[0]') AS dir FROM diff_reviews
      WHERE json_remove(subject, '$[0]') = json_remove(?1, '$[0]') ORDER BY isHere DESC, rowid DESC`;
    const alike = this.#store.all<{ id: string; isHere: 0 | 1; dir: string }>(sql, key);
    // The repositories of one folder share the database, and one must not get another's comments and links.
    const found = alike.find(({ isHere, dir }) => isHere || !existsSync(dir));
    if (found && !found.isHere) this.#store.run("UPDATE diff_reviews SET subject = ? WHERE id = ?", key, found.id);
    return found?.id;
  }

  reviewsIn(dir: string): string[] {
    const sql = "SELECT id FROM diff_reviews WHERE json_extract(subject, '$[0]') = ?";
    return this.#store.all<{ id: string }>(sql, dir).map(({ id }) => id);
  }

  /** What the review was last compared with: a ref, a commit, or "" before the first. Null once it is finished. */
  baseOf(id: string): string | null {
    return this.#store.get<{ base: string | null }>("SELECT base FROM diff_reviews WHERE id = ?", id)?.base ?? null;
  }

  setBase(id: string, revision: string | null): void {
    this.#store.run("UPDATE diff_reviews SET base = ? WHERE id = ?", revision, id);
  }

  begin(key: string): string {
    const id = `diff-${randomUUID()}`;
    this.#store.run("INSERT INTO diff_reviews (id, subject) VALUES (?, ?)", id, key);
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
