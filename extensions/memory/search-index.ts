import { Database } from "../../lib/store/sqlite.ts";
import type { Note } from "./notes.ts";

/** Scripts that put no spaces between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]+/gu;
const MAX_TERMS = 40;
/** A word that more notes than this have is common. */
const COMMON = 500;

/** Ranked full-text search. The files are the source of truth, so the index is in memory and synced before a search. */
export class SearchIndex {
  readonly #db = new Database(":memory:");
  /** Row ids by a note's content. */
  readonly #rows = new Map<string, number>();
  #notes = new Map<number, Note>();
  #files: Note[][] = [];
  #lastRow = 0;

  constructor() {
    this.#db.exec(`CREATE VIRTUAL TABLE notes USING fts5 (scope, body, heading,
      tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'")`);
  }

  /** Best match first. A note matches if it has any of the words. */
  search(files: Note[][], query: string, limit: number, scope?: string): Note[] {
    this.#sync(files);
    const words = termsOf(query, false).match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
    const terms = [...new Set(words)]
      .slice(0, MAX_TERMS)
      .map((word) => (/^[a-z]{4,}$/i.test(word) ? `"${word}"*` : `"${word}"`));
    const rows = (some: string[], rest: string): number[] => {
      if (some.length === 0) return [];
      const match = `${scope ? `scope: ${scope} AND ` : ""}{body heading}: (${some.join(" OR ")})`;
      return this.#db
        .all(`SELECT rowid FROM notes WHERE notes MATCH ? ${rest}`, match)
        .map(({ rowid }) => Number(rowid));
    };
    // Ranking every note that has a common word would take long and tell little, so those only fill up the list.
    const common = terms.filter((term) => rows([term], `LIMIT 1 OFFSET ${COMMON}`).length > 0);
    const rare = terms.filter((term) => !common.includes(term));
    const best = rows(rare.length > 0 ? rare : common, `ORDER BY bm25(notes, 0, 1, 0.3), rowid DESC LIMIT ${limit}`);
    const found = new Set([
      ...best,
      ...(best.length < limit ? rows(common, `ORDER BY rowid DESC LIMIT ${2 * limit}`) : []),
    ]);
    return [...found].slice(0, limit).flatMap((row) => this.#notes.get(row) ?? []);
  }

  close(): void {
    this.#db.close();
  }

  #sync(files: Note[][]): void {
    if (files.every((notes, index) => notes === this.#files[index])) return;
    const insert = "INSERT INTO notes (rowid, scope, body, heading) VALUES (?, ?, ?, ?)";
    const remove = "DELETE FROM notes WHERE rowid = ?";
    this.#notes = new Map();
    this.#db.exec("BEGIN");
    for (const note of files.flat()) {
      const key = `${note.scope}\n${note.heading}\n${note.duplicateIndex}\n${note.text}`;
      const row = this.#rows.get(key) ?? ++this.#lastRow;
      if (!this.#rows.has(key))
        this.#db.run(insert, row, note.scope, termsOf(note.text, true), termsOf(note.heading, true));
      this.#rows.set(key, row);
      this.#notes.set(row, note);
    }
    for (const [key, row] of this.#rows) if (!this.#notes.has(row) && this.#rows.delete(key)) this.#db.run(remove, row);
    this.#db.exec("COMMIT");
    this.#files = files;
  }
}

/** Unspaced text becomes overlapping pairs. The index also gets single characters, and the parts of camelCase. */
function termsOf(text: string, forIndex: boolean): string {
  const normal = text.normalize("NFKC");
  const parts = forIndex
    ? (normal.match(/\b\w+[a-z][A-Z]\w+/g) ?? []).join(" ").replace(/(?<=[a-z])(?=[A-Z])/g, " ")
    : "";
  const split = normal.replace(UNSPACED, (run) => {
    const letters = [...run];
    const pairs = letters.slice(1).map((letter, index) => letters[index] + letter);
    return ` ${[...pairs, ...(forIndex || pairs.length === 0 ? letters : [])].join(" ")} `;
  });
  return `${split} ${parts}`;
}
