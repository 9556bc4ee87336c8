import type { Mount } from "../../../lib/http/mount.ts";
import { type Rendered, renderMarkdown } from "../../../lib/markdown/render.ts";
import { Problem } from "../../../lib/problem.ts";
import { isGone, readPlanFile, writePlanFile } from "../plan-file.ts";
import type { Plan, Plans, Revision } from "../plans.ts";
import { titleOf } from "../steps.ts";
import { Passages } from "./anchor.ts";
import type { Author, Comment, Comments, NewComment } from "./comments.ts";
import type { CommentView, Span } from "./view.ts";

/** The latest revision, rendered, with the places of the comments that have been looked up in it. */
export interface Shown extends Rendered {
  number: number;
  markdown: string;
  passages: Passages;
  spans: Map<string, Span | null>;
}

/** A page quotes the rendered text, but a program may quote the Markdown. */
const MARKUP = /^ *(#+|[-*>]|\d+\.) |[*`~|]|\b_|_\b/gm;

export type Post = Omit<NewComment, "span" | "revision"> & { revision?: number; start?: number };

/** One plan's revisions and comments. Every change is stored first, then sent to the open pages, if there are any. */
export class Review {
  readonly id: string;
  readonly comments: Comments;
  /** Set while the page is served. */
  mount: Mount | undefined;

  readonly #plans: Plans;
  readonly #passages = new Map<number, Passages>();
  #shown: Shown | undefined;

  constructor(id: string, plans: Plans, comments: Comments) {
    this.id = id;
    this.#plans = plans;
    this.comments = comments;
  }

  get plan(): Plan {
    return this.#plans.get(this.id);
  }

  revision(number?: number): Revision {
    const revision = this.#plans.revision(this.id, number);
    if (revision) return revision;
    throw new Problem(
      404,
      number === undefined ? "This plan has not been submitted yet." : `There is no revision ${number}.`,
    );
  }

  /** Puts the plan file, as it is now, up for review. */
  async submitFile(): Promise<number> {
    const markdown = readPlanFile(this.plan.file);
    const rendered = await renderMarkdown(markdown);
    const number = this.#plans.submit(this.id, titleOf(markdown), markdown, rendered.text);
    this.#show(number, markdown, rendered);
    this.changed();
    return number;
  }

  /** Stores text that was never submitted as the next revision, and leaves the status alone. */
  async keep(markdown: string): Promise<number> {
    const rendered = await renderMarkdown(markdown);
    const number = this.#plans.addRevision(this.id, markdown, rendered.text);
    this.#show(number, markdown, rendered);
    this.changed();
    return number;
  }

  /** Writes a deleted plan file again from the latest revision. Returns what the person should know of that. */
  restoreFile(): string | undefined {
    const { file } = this.plan;
    const latest = this.#plans.revision(this.id);
    if (!latest || !isGone(file)) return undefined;
    writePlanFile(file, latest.markdown);
    return `The plan file was gone, so it is restored from revision ${latest.number}: ${file}`;
  }

  /** Whether the file says something else than the latest revision. Throws if it cannot be read. */
  fileDiffers(): boolean {
    return readPlanFile(this.plan.file) !== this.#plans.revision(this.id)?.markdown;
  }

  async shown(): Promise<Shown> {
    // Looked at again after rendering, since a new revision may have come meanwhile.
    while (this.#shown?.number !== this.#plans.latestNumber(this.id)) {
      const { number, markdown } = this.revision();
      this.#show(number, markdown, await renderMarkdown(markdown));
    }
    return this.#shown;
  }

  setStatus(status: Plan["status"]): void {
    this.#plans.update(this.id, { status });
  }

  /** Tells the open pages to fetch the state again. */
  changed(): void {
    this.mount?.streams.send("review", {});
  }

  /** `isNew` is false for a retry of a post that was stored. */
  async post(author: Author, post: Post): Promise<{ comment: Comment; isNew: boolean }> {
    const shown = await this.shown();
    const earlier = this.comments.posted(author, post.key);
    if (earlier) return { comment: earlier, isNew: false };

    const revision = post.revision ?? shown.number;
    const passages = this.#passagesOf(revision);
    const { quote = "", start } = post;
    const span = passages.find(quote, start) ?? passages.find(quote.replace(MARKUP, ""), start);
    const comment = this.comments.add(author, { ...post, revision, span });
    this.#publish(shown, comment.id);
    return { comment, isNew: true };
  }

  /** Runs a change to the comment `id`, and shows the result on the open pages. */
  async change(id: string, work: (comments: Comments) => void): Promise<void> {
    const shown = await this.shown();
    work(this.comments);
    this.#publish(shown, id);
  }

  view(comment: Comment, shown: Shown): CommentView {
    const span = this.#spanOf(comment, shown);
    const { id, parent, authorId, author, role, kind, text, replacement, quote, revision, createdAt } = comment;
    return {
      ...{ id, parent, authorId, author, role, kind, text, replacement, quote, revision, createdAt, span },
      outdated: quote !== null && span === null,
      resolved: comment.resolved === 1,
      sent: comment.sent === 1,
      edited: comment.edited > 0,
      edits: comment.edited,
      deleted: comment.deleted === 1,
    };
  }

  #publish(shown: Shown, id: string): void {
    // With its thread's first comment, which a reply can reopen.
    const ids = new Set([this.comments.threadOf(id).id, id]);
    const comments = [...ids].map((one) => this.view(this.comments.get(one), shown));
    this.mount?.streams.send("comments", { revision: shown.number, comments });
  }

  /** Always followed from the revision that it was written on, so a thread finds text that has come back. */
  #spanOf({ id, revision, spanStart, spanEnd }: Comment, shown: Shown): Span | null {
    if (spanStart === null || spanEnd === null) return null;
    if (!shown.spans.has(id)) {
      shown.spans.set(
        id,
        this.#passagesOf(revision).follow({ start: spanStart, end: spanEnd }, shown.passages) ?? null,
      );
    }
    return shown.spans.get(id) ?? null;
  }

  #passagesOf(revision: number): Passages {
    const passages = this.#passages.get(revision) ?? new Passages(this.revision(revision).text);
    this.#passages.set(revision, passages);
    return passages;
  }

  #show(number: number, markdown: string, rendered: Rendered): void {
    this.#shown = { ...rendered, number, markdown, passages: new Passages(rendered.text), spans: new Map() };
  }
}
