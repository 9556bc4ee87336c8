import type { Revision } from "../../lib/review/text/review.ts";
import type { Store } from "../../lib/store/store.ts";

/** Every save makes a revision, so only the first, the latest and those with comments are kept. */
const KEPT_REVISIONS = 30;

/** How a document is shown: as its Markdown, line for line, or as the Markdown that it was converted to. */
export type Form = "markdown" | "plain" | "converted";

export interface Document {
  id: string;
  /** Names a file of a checkout wherever that is now, a file outside, or an answer. */
  key: string;
  title: string;
  /** Where it was last opened, with no symlink left in it. Null for an answer. */
  file: string | null;
  form: Form;
}

/** The project's documents that have been reviewed, and their revisions. */
export class Documents {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Records that it is opened now, and returns it with the id that it has had. */
  open({ key, title, file, form }: Omit<Document, "id">): Document {
    return this.#store.transaction(() => {
      const known = this.#store.get<Document>("SELECT id FROM documents WHERE key = ?", key);
      const id = known?.id ?? `document-${crypto.randomUUID()}`;
      const sql = "INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?)";
      this.#store.run(sql, id, key, title, file, form, Date.now());
      return { id, key, title, file, form };
    });
  }

  latest(): Document | undefined {
    return this.#store.get<Document>("SELECT * FROM documents ORDER BY openedAt DESC");
  }

  numbers(id: string): number[] {
    const sql = "SELECT number FROM document_revisions WHERE document = ? ORDER BY number";
    return this.#store.all<{ number: number }>(sql, id).map(({ number }) => number);
  }

  revision(id: string, number: number): Revision | undefined {
    const sql = "SELECT number, markdown, text FROM document_revisions WHERE document = ? AND number = ?";
    return this.#store.get<Revision>(sql, id, number);
  }

  /** From now on the reviewer may read the latest revision and those after it, but none before. */
  admit(id: string, reviewer: string): void {
    this.#store.run(
      "INSERT OR REPLACE INTO document_readers VALUES (?, ?, ?)",
      id,
      reviewer,
      this.numbers(id).at(-1) ?? 0,
    );
  }

  firstReadable(id: string, reviewer: string): number {
    const sql = "SELECT firstRevision FROM document_readers WHERE document = ? AND reviewer = ?";
    return this.#store.get<{ firstRevision: number }>(sql, id, reviewer)?.firstRevision ?? this.numbers(id).at(-1) ?? 0;
  }

  /** Returns its number. Text that has not changed keeps the one that it has. */
  addRevision(id: string, { markdown, text }: Omit<Revision, "number">, commented: () => number[]): number {
    return this.#store.transaction(() => {
      const numbers = this.numbers(id);
      const latest = numbers.at(-1) ?? 0;
      if (this.revision(id, latest)?.markdown === markdown) return latest;
      this.#store.run("INSERT INTO document_revisions VALUES (?, ?, ?, ?)", id, latest + 1, markdown, text);
      const kept = new Set(commented());
      for (const number of numbers.slice(1, -KEPT_REVISIONS).filter((one) => !kept.has(one))) {
        this.#store.run("DELETE FROM document_revisions WHERE document = ? AND number = ?", id, number);
      }
      return latest + 1;
    });
  }
}
