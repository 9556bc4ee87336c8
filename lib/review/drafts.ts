import { Problem } from "../input/problem.ts";
import type { Store } from "../store/store.ts";
import { DRAFT_LIMITS } from "./limits.ts";
import type { DraftChange, StoredDraft } from "./view.ts";

/** The slot of the note in the dialog that sends comments. */
const NOTE_SLOT = "changes";

/** What each person has typed or ticked in one review and not posted. Nobody else is given it. */
export class Drafts {
  readonly #store: Store;
  readonly #review: string;
  /** The tabs under which notes are kept that still wait in the outbox. */
  readonly #waiting = new Set<string>();

  constructor(store: Store, review: string) {
    this.#store = store;
    this.#review = review;
  }

  /** The newest last. */
  list(author: string): StoredDraft[] {
    // Another tab or browser may still have a copy of a draft that has been posted.
    const sql = `SELECT slot, tab, value FROM drafts WHERE review = ? AND author = ? AND NOT EXISTS (SELECT 1 FROM comments
      WHERE comments.review = drafts.review AND authorId = drafts.author AND postKey = json_extract(value, '$.key')) ORDER BY rowid`;
    return this.#store
      .all<Omit<StoredDraft, "value"> & { value: string }>(sql, this.#review, author)
      .flatMap((row) => (this.#waiting.has(row.tab) ? [] : { ...row, value: JSON.parse(row.value) }));
  }

  postedKeys(author: string): string[] {
    const sql = "SELECT postKey FROM comments WHERE review = ? AND authorId = ? AND postKey IS NOT NULL";
    return this.#store.all<{ postKey: string }>(sql, this.#review, author).map(({ postKey }) => postKey);
  }

  save(author: string, changes: DraftChange[]): void {
    const own = "review = ? AND author = ?";
    this.#store.transaction(() => {
      for (const { slot, tab, value, replaces } of changes) {
        const remove = `DELETE FROM drafts WHERE ${own} AND slot = ? AND tab = ?`;
        this.#store.run(remove, this.#review, author, slot, tab);
        // If the other tab has typed on since, its draft is its own.
        if (replaces) {
          const was = JSON.stringify(replaces.value ?? null);
          this.#store.run(`${remove} AND value = ?`, this.#review, author, slot, replaces.tab, was);
        }
        if (value === null || value === undefined) continue;
        const json = JSON.stringify(value);
        this.#store.run("INSERT INTO drafts VALUES (?, ?, ?, ?, ?)", this.#review, author, slot, tab, json);
      }
      const sql = `SELECT count(*) AS slots, total(length(slot) + length(value)) AS size FROM drafts WHERE ${own}`;
      const { slots = 0, size = 0 } = this.#store.get<{ slots: number; size: number }>(sql, this.#review, author) ?? {};
      if (slots > DRAFT_LIMITS.slots || size > DRAFT_LIMITS.size) {
        throw new Problem(429, "There are too many drafts to keep. Post or discard some.");
      }
    });
  }

  /** Whether the owner has typed a comment or a note on the page and not posted it. */
  hasUnposted(): boolean {
    return this.list("owner").some(({ slot, value }) => {
      if (typeof value === "string") return [NOTE_SLOT, "approve"].includes(slot) && value.trim() !== "";
      const drafts = [value].flat() as { kind?: string; text?: string; images?: string[] }[];
      return drafts.some(({ kind, text, images }) => kind && (kind !== "comment" || text?.trim() || images?.length));
    });
  }

  /** Should Pi stop before a note is delivered, it is the owner's draft again. Returns what to call on delivery. */
  keepUnsentNote(note: string): () => void {
    const tab = crypto.randomUUID();
    this.#waiting.add(tab);
    this.save("owner", [{ slot: NOTE_SLOT, tab, value: note }]);
    return () => this.save("owner", [{ slot: NOTE_SLOT, tab, value: null }]);
  }
}
