import { Problem } from "../input/problem.ts";
import type { Store } from "../store/store.ts";
import { count, sanitizeLine } from "../text/format.ts";
import { LIMITS } from "./limits.ts";
import type { CommentFields, CommentKind, CommentView, Role, Span } from "./view.ts";

export interface Author {
  id: string;
  role: Role;
}

export const AGENT: Author = { id: "agent", role: "agent" };
const FIXED_NAMES = { owner: "Owner", agent: "Agent" };
const RESERVED = ["owner", "theowner", "agent", "theagent", "you", "pi", "user", "theuser", "assistant", "system"];

/** A row of the table. */
export interface Comment extends CommentFields {
  revision: number;
  spanStart: number | null;
  spanEnd: number | null;
  resolved: 0 | 1;
  sent: 0 | 1;
  /** How many times it has been edited. */
  edited: number;
  deleted: 0 | 1;
}

export interface NewComment {
  kind: CommentKind;
  text: string;
  revision: number;
  parent?: string;
  replacement?: string;
  quote?: string;
  span?: Span;
  /** A reviewer's name, which counts on their first post only. */
  name?: string;
  key?: string;
}

/** The stored comments and reviewers' names of one review. A deleted comment keeps its row, so its id is never used again. */
export class Comments {
  readonly #store: Store;
  readonly #review: string;

  constructor(store: Store, review: string) {
    this.#store = store;
    this.#review = review;
  }

  /** In the order written. A deleted comment is listed only while it holds others' replies. */
  list(): Comment[] {
    const all = this.#store.all<Comment>("SELECT * FROM comments WHERE review = ? ORDER BY rowid", this.#review);
    const answered = new Set(all.filter(({ deleted }) => !deleted).map(({ parent }) => parent));
    return all.filter(({ id, deleted }) => !deleted || answered.has(id));
  }

  get(id: string): Comment {
    const comment = this.#store.get<Comment>("SELECT * FROM comments WHERE review = ? AND id = ?", this.#review, id);
    if (!comment) throw new Problem(404, `There is no comment "${sanitizeLine(id, 40)}" in this review.`);
    return comment;
  }

  /** The first comment of the thread that `id` is in. */
  threadOf(id: string): Comment {
    const comment = this.get(id);
    return comment.parent ? this.get(comment.parent) : comment;
  }

  reviewers(): { id: string; name: string }[] {
    return this.#store.all("SELECT id, name FROM reviewers WHERE review = ? ORDER BY rowid", this.#review);
  }

  nameOf({ id, role }: Author): string | undefined {
    return role === "reviewer" ? this.reviewers().find((reviewer) => reviewer.id === id)?.name : FIXED_NAMES[role];
  }

  /** The comment that an earlier try of the same post stored. */
  posted(author: Author, key: string | undefined): Comment | undefined {
    const sql = "SELECT * FROM comments WHERE review = ? AND authorId = ? AND postKey = ?";
    return this.#store.get<Comment>(sql, this.#review, author.id, key ?? null);
  }

  add(author: Author, comment: NewComment): Comment {
    return this.#store.transaction(() => {
      const sql =
        "SELECT count(*) AS total, count(*) FILTER (WHERE authorId = ?) AS own FROM comments WHERE review = ?";
      const { total = 0, own = 0 } =
        this.#store.get<{ total: number; own: number }>(sql, author.id, this.#review) ?? {};
      if (author.role === "reviewer" && own >= LIMITS.commentsPerLink) {
        throw new Problem(429, `A link may post ${count(LIMITS.commentsPerLink, "comment")}, and this one has.`);
      }
      const name = this.nameOf(author) ?? this.#bindName(author.id, comment.name);
      const parent = comment.parent === undefined ? null : this.threadOf(comment.parent).id;
      // A person's reply must not be hidden inside a resolved thread.
      if (parent && author.role !== "agent") this.setResolved(parent, false);
      const id = `c${total + 1}`;
      const row = {
        review: this.#review,
        id,
        parent,
        authorId: author.id,
        author: name,
        role: author.role,
        kind: comment.kind,
        text: comment.text,
        replacement: comment.replacement ?? null,
        quote: comment.quote ?? null,
        revision: comment.revision,
        spanStart: comment.span?.start ?? null,
        spanEnd: comment.span?.end ?? null,
        postKey: comment.key ?? null,
        createdAt: Date.now(),
      };
      const columns = Object.keys(row);
      this.#store.run(`INSERT INTO comments (${columns}) VALUES (${columns.map(() => "?")})`, ...Object.values(row));
      return this.get(id);
    });
  }

  edit(author: Author, id: string, text: string, replacement: string | undefined): void {
    const comment = this.#own(author, id);
    if (comment.kind === "comment" && text === "")
      throw new Problem(400, "A comment needs some text. To remove it, delete it.");
    const replaced = comment.kind === "replace" ? replacement || comment.replacement : null;
    this.#set(id, "text = ?, replacement = ?, edited = edited + 1, sent = 0", text, replaced);
  }

  delete(author: Author, id: string): void {
    this.#own(author, id);
    this.#set(id, "deleted = 1, kind = 'comment', text = '', replacement = NULL");
  }

  setResolved(thread: string, resolved: boolean): void {
    this.#set(thread, "resolved = ?", Number(resolved));
  }

  /** A comment that has been edited since it was chosen stays unsent, because the agent gets its old wording. */
  markSent(chosen: readonly Pick<CommentView, "id" | "edits">[]): void {
    this.#store.transaction(() => {
      for (const { id, edits } of chosen) if (this.get(id).edited === edits) this.#set(id, "sent = 1");
    });
  }

  #set(id: string, assignments: string, ...values: (string | number | null)[]): void {
    this.#store.run(`UPDATE comments SET ${assignments} WHERE review = ? AND id = ?`, ...values, this.#review, id);
  }

  #own(author: Author, id: string): Comment {
    const comment = this.get(id);
    if (comment.deleted) throw new Problem(404, "This comment has been deleted.");
    if (comment.authorId !== author.id) throw new Problem(403, "Only its author can change a comment.");
    return comment;
  }

  #bindName(id: string, wanted = ""): string {
    const name = sanitizeLine(wanted);
    // Case, accents, spacing and invisible characters do not make another name.
    const key = name
      .normalize("NFKD")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]|\p{Default_Ignorable_Code_Point}/gu, "");
    if (key === "") throw new Problem(400, "Give your name with your first comment.", "name");
    if (name.length > LIMITS.name) throw new Problem(400, `A name may have ${LIMITS.name} characters.`, "name");
    if (RESERVED.includes(key)) throw new Problem(409, `"${name}" is reserved. Pick another name.`, "name");
    if (this.#store.run("INSERT OR IGNORE INTO reviewers VALUES (?, ?, ?, ?)", id, this.#review, name, key) === 0) {
      const advice = "Pick another name or, if that was you, ask the owner for a new link under it.";
      throw new Problem(409, `"${name}" is taken in this review. ${advice}`, "name");
    }
    return name;
  }
}
