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

/** The values of the `undone` column. */
const [ACTIVE, UNDONE, OVERTAKEN] = [0, 1, 2];

export type Entry = Change & { splice: Splice };
type Row = Omit<Change, "scope" | "isPerson" | "sources" | "undone" | "overtaken"> &
  Record<"repo" | "sources" | "splice", string> &
  Record<"isPerson" | "undone", number>;

/** The changes to this repository's notes and the global ones. Its write lock also guards both note files. */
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

  add(entry: Omit<Entry, "id" | "at" | "undone" | "overtaken">): void {
    const { action, was, now, conversation, by, isPerson } = entry;
    const repo = entry.scope === "global" ? "" : this.#repo;
    const [sources, splice] = [JSON.stringify(entry.sources), JSON.stringify(entry.splice)];
    const sql = "INSERT INTO memory_changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)";
    this.#store.run(sql, repo, Date.now(), action, was, now, conversation, by, Number(isPerson), sources, splice);
  }

  /** Undoing an undo reinstates the change that it reverted, and so on down the chain. */
  markUndone(id: number): void {
    let isUndone = true;
    for (let entry = this.get(id); entry; entry = this.get(entry.splice.undoes ?? 0), isUndone = !isUndone) {
      this.#mark(entry.id, isUndone ? UNDONE : ACTIVE);
    }
  }

  /** Marks a change that could not be undone, so that the next undo skips it. */
  markOvertaken(id: number): void {
    this.#mark(id, OVERTAKEN);
  }

  #mark(id: number, state: number): void {
    this.#store.run("UPDATE memory_changes SET undone = ? WHERE id = ?", state, id);
  }

  /** The newest first. */
  latest(amount: number): Entry[] {
    return this.#where("true ORDER BY id DESC LIMIT ?", amount);
  }

  get(id: number): Entry | undefined {
    return this.#where("id = ?", id)[0];
  }

  /** This conversation's own last change comes first, since that is the one that the person has just seen. */
  lastUndoable(conversation: string): Entry | undefined {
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
        scope: repo ? "project" : "global",
        isPerson: isPerson === 1,
        undone: undone === UNDONE,
        overtaken: undone === OVERTAKEN,
        sources: JSON.parse(sources),
        splice: JSON.parse(splice),
      }));
  }
}
