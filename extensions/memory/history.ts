import type { Schema, Store } from "../../lib/store/store.ts";
import type { Splice } from "./edits.ts";
import type { Change } from "./view.ts";

export const schema: Schema = {
  name: "memory",
  migrations: [
    `CREATE TABLE memory_changes (
       id INTEGER PRIMARY KEY,
       repo TEXT NOT NULL, -- empty for a global note
       at INTEGER NOT NULL,
       action TEXT NOT NULL,
       was TEXT,
       now TEXT,
       conversation TEXT NOT NULL,
       by TEXT NOT NULL,
       isPerson INTEGER NOT NULL,
       sources TEXT NOT NULL, -- JSON
       splice TEXT NOT NULL, -- JSON
       undone INTEGER NOT NULL DEFAULT 0
     ) STRICT;
     CREATE INDEX memory_changes_by_repo ON memory_changes (repo, id);`,
  ],
};

export type Entry = Change & { splice: Splice };
type Row = Omit<Change, "scope" | "isPerson" | "sources" | "undone"> &
  Record<"repo" | "sources" | "splice", string> &
  Record<"isPerson" | "undone", number>;

/** The changes to this repository's notes and to the global ones. Its lock is the lock on both files. */
export class History {
  readonly #store: Store;
  readonly #repo: string;

  constructor(store: Store, repo: string) {
    this.#store = store;
    this.#repo = repo;
  }

  locked<Result>(work: () => Result): Result {
    return this.#store.transaction(work);
  }

  add({
    scope,
    action,
    was,
    now,
    conversation,
    by,
    isPerson,
    sources,
    splice,
  }: Omit<Entry, "id" | "at" | "undone">): void {
    this.#store.run(
      "INSERT INTO memory_changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
      ...[scope === "global" ? "" : this.#repo, Date.now(), action, was, now, conversation, by, Number(isPerson)],
      ...[JSON.stringify(sources), JSON.stringify(splice)],
    );
  }

  markUndone(id: number): void {
    this.#store.run("UPDATE memory_changes SET undone = 1 WHERE id = ?", id);
  }

  /** The newest first. */
  latest(amount: number): Entry[] {
    return this.#where("true ORDER BY id DESC LIMIT ?", amount);
  }

  get(id: number): Entry | undefined {
    return this.#where("id = ?", id)[0];
  }

  /** This conversation's own last change comes first, since that is the one that the person has just seen. */
  lastStanding(conversation: string): Entry | undefined {
    return this.#where(
      "NOT undone AND action != 'undo' ORDER BY conversation = ? DESC, id DESC LIMIT 1",
      conversation,
    )[0];
  }

  #where(condition: string, value: string | number): Entry[] {
    return this.#store
      .all<Row>(`SELECT * FROM memory_changes WHERE repo IN ('', ?) AND ${condition}`, this.#repo, value)
      .map(({ repo, isPerson, sources, splice, undone, ...rest }) => ({
        ...rest,
        ...{ scope: repo ? "project" : "global", isPerson: isPerson === 1, undone: undone === 1 },
        ...{ sources: JSON.parse(sources), splice: JSON.parse(splice) },
      }));
  }
}
