import { Problem } from "../input/problem.ts";
import { renderComment } from "../markdown/comment.ts";
import type { Store } from "../store/store.ts";
import { count, sanitizeLine } from "../text/format.ts";
import { LIMITS } from "./limits.ts";
import { bindName, type Reviewer, reviewersOf } from "./reviewers.ts";
import type { CommentFields, CommentKind, CommentView, Role, Span, Verdict } from "./view.ts";

export interface Author {
  id: string;
  role: Role;
}

export const AGENT: Author = { id: "agent", role: "agent" };
export const SUBAGENT: Author = { id: "subagent", role: "subagent" };
const FIXED_NAMES = { owner: "Owner", agent: "Agent", subagent: "Reviewer agent" };
const SELECT = `SELECT *, (SELECT group_concat(id, ' ') FROM images
  WHERE images.review = comments.review AND images.comment = comments.id) AS images FROM comments`;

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
  held: 0 | 1;
  /** The ids of its screenshots, with spaces between. */
  images: string | null;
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
  images?: string[];
}

/**
 * The stored comments and reviewers of one review. Ids are counted across all reviews, and a deleted comment keeps its
 * row, so the model's answer to one can never reach another.
 */
export class Comments {
  readonly #store: Store;
  readonly #review: string;
  /** By comment: its text as last rendered. */
  readonly #rendered = new Map<string, { text: string; html: string }>();

  constructor(store: Store, review: string) {
    this.#store = store;
    this.#review = review;
  }

  /** In the order written. A deleted comment is listed only while it holds others' replies, or one is being typed. */
  list(): Comment[] {
    const all = this.#store.all<Comment>(`${SELECT} WHERE review = ? ORDER BY rowid`, this.#review);
    const answered = new Set(all.filter(({ deleted }) => !deleted).map(({ parent }) => parent));
    const sql = "SELECT substr(slot, 7) AS id FROM drafts WHERE review = ? AND slot GLOB 'reply:*'";
    for (const { id } of this.#store.all<{ id: string }>(sql, this.#review)) answered.add(id);
    return all.filter(({ id, deleted }) => !deleted || answered.has(id));
  }

  get(id: string): Comment {
    const comment = this.#store.get<Comment>(`${SELECT} WHERE review = ? AND id = ?`, this.#review, id);
    if (!comment) throw new Problem(404, `There is no comment "${sanitizeLine(id, 40)}" in this review.`);
    return comment;
  }

  /** The first comment of the thread that `id` is in. */
  threadOf(id: string): Comment {
    const comment = this.get(id);
    return comment.parent ? this.get(comment.parent) : comment;
  }

  /** A comment as a page gets it, except for its place, which the subject works out. */
  viewOf(comment: Comment): CommentView {
    const { id, parent, authorId, author, role, kind, text, replacement, quote, createdAt } = comment;
    const known = this.#rendered.get(id);
    const html = known?.text === text ? known.html : renderComment(text);
    this.#rendered.set(id, { text, html });
    return {
      id,
      parent,
      authorId,
      author,
      role,
      kind,
      text,
      html,
      replacement,
      quote,
      createdAt,
      images: comment.images?.split(" ") ?? [],
      outdated: false,
      resolved: comment.resolved === 1,
      sent: comment.sent === 1,
      held: comment.held === 1,
      edited: comment.edited > 0,
      edits: comment.edited,
      deleted: comment.deleted === 1,
    };
  }

  views(): CommentView[] {
    return this.list().map((comment) => this.viewOf(comment));
  }

  /** What the model calls a comment. Format 1 counted ids in each review, so one of those may need its row too. */
  handleOf(id: string): string {
    const sql = "SELECT review, rowid AS row FROM comments WHERE id = ?";
    const rows = this.#store.all<{ review: string; row: number }>(sql, id);
    return rows.length > 1 ? `${id}@${rows.find(({ review }) => review === this.#review)?.row}` : id;
  }

  reviewers(): Reviewer[] {
    return reviewersOf(this.#store, this.#review);
  }

  /** Returns the reviewer's name, which `name` gives them if this is their first word. */
  signOff(author: Author, name: string | undefined, verdict: Verdict | null, version: string): string {
    return this.#store.transaction(() => {
      const known = this.nameOf(author) ?? bindName(this.#store, this.#review, author.id, name);
      const sql = "UPDATE reviewers SET verdict = ?, version = ? WHERE review = ? AND id = ?";
      this.#store.run(sql, verdict, version, this.#review, author.id);
      return known;
    });
  }

  nameOf({ id, role }: Author): string | undefined {
    return role === "reviewer" ? this.reviewers().find((reviewer) => reviewer.id === id)?.name : FIXED_NAMES[role];
  }

  /** The comment that an earlier try of the same post stored. */
  posted(author: Author, key: string | undefined): Comment | undefined {
    const sql = `${SELECT} WHERE review = ? AND authorId = ? AND postKey = ?`;
    return this.#store.get<Comment>(sql, this.#review, author.id, key ?? null);
  }

  add(author: Author, comment: NewComment): Comment {
    return this.#store.transaction(() => {
      const sql = "SELECT count(*) AS own FROM comments WHERE review = ? AND authorId = ?";
      const own = this.#store.get<{ own: number }>(sql, this.#review, author.id)?.own ?? 0;
      if (author.role === "reviewer" && own >= LIMITS.commentsPerLink) {
        throw new Problem(429, `A link may post ${count(LIMITS.commentsPerLink, "comment")}, and this one has.`);
      }
      const name = this.nameOf(author) ?? bindName(this.#store, this.#review, author.id, comment.name);
      const parent = comment.parent === undefined ? null : this.threadOf(comment.parent).id;
      // A person's reply must not be hidden inside a resolved thread.
      if (parent && author.role !== "agent") this.setResolved(parent, false);
      const id = `c${numberAfterLast(this.#store)}`;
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
      for (const image of comment.images ?? []) this.#attach(author, id, image);
      return this.get(id);
    });
  }

  edit(author: Author, id: string, text: string, replacement: string | undefined): void {
    const comment = this.#own(author, id);
    if (comment.kind === "comment" && text === "" && !comment.images)
      throw new Problem(400, "A comment needs some text. To remove it, delete it.");
    const replaced = comment.kind === "replace" ? replacement || comment.replacement : null;
    this.#set(id, "text = ?, replacement = ?, edited = edited + 1, sent = 0", text, replaced);
  }

  delete(author: Author, id: string): void {
    this.#own(author, id);
    this.#store.transaction(() => {
      this.#set(id, "deleted = 1, kind = 'comment', text = '', replacement = NULL");
      this.#store.run("DELETE FROM images WHERE review = ? AND comment = ?", this.#review, id);
    });
  }

  setResolved(thread: string, resolved: boolean): void {
    this.#set(thread, "resolved = ?", Number(resolved));
  }

  /** A comment that has been edited since it was chosen stays unsent, because the agent gets its old wording. */
  markSent(chosen: readonly Pick<CommentView, "id" | "edits">[]): void {
    this.#store.transaction(() => {
      for (const { id, edits } of chosen) if (this.get(id).edited === edits) this.#set(id, "sent = 1, held = 0");
    });
  }

  markUnsent(ids: string[]): void {
    this.#store.transaction(() => {
      for (const id of ids) this.#set(id, "sent = 0");
    });
  }

  /** Remembers the open comments that the owner left unticked, so that the next round does not tick them again. */
  hold(unticked: string[]): void {
    const sql = "UPDATE comments SET held = 1 WHERE review = ? AND NOT sent AND id IN (SELECT value FROM json_each(?))";
    this.#store.run(sql, this.#review, JSON.stringify(unticked));
  }

  #attach(author: Author, comment: string, image: string): void {
    if (author.role !== "owner") throw new Problem(403, "Only the owner can add a screenshot.");
    const sql = "UPDATE images SET comment = ? WHERE review = ? AND id = ? AND comment IS NULL";
    if (this.#store.run(sql, comment, this.#review, image) === 0) {
      throw new Problem(
        404,
        "One of its screenshots is gone, or has been posted already. Remove it, or paste it again.",
      );
    }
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
}

function numberAfterLast(store: Store): number {
  const sql = "SELECT max(CAST(substr(id, 2) AS INTEGER)) AS last FROM comments";
  return (store.get<{ last: number | null }>(sql)?.last ?? 0) + 1;
}
