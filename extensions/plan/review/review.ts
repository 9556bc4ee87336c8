import { Problem } from "../../../lib/input/problem.ts";
import { type Rendered, renderMarkdown } from "../../../lib/markdown/render.ts";
import { AGENT, type Comment, type Comments } from "../../../lib/review/comments.ts";
import { type Anchor, type PostFields, Review, viewOf } from "../../../lib/review/review.ts";
import type { Span } from "../../../lib/review/view.ts";
import { titleOf } from "../outline.ts";
import { isGone, readPlanFile, writePlanFile } from "../plan-file.ts";
import type { Plan, Plans, Revision } from "../plans.ts";
import { type Steps, stepsIn } from "../steps.ts";
import { Passages } from "./anchor.ts";
import type { PlanComment, Start } from "./view.ts";

/** The latest revision, rendered, with the places of the comments that have been looked up in it. */
export interface RenderedRevision extends Rendered {
  number: number;
  markdown: string;
  passages: Passages;
  spans: Map<string, Span | null>;
  steps: Steps;
}

/** A page quotes the rendered text, but a program may quote the Markdown. */
const MARKUP = /^ *(#+|[-*>]|\d+\.) |[*`~|]|\b_|_\b/gm;

interface Post extends PostFields {
  quote?: string;
  revision?: number;
  start?: number;
}

/** One plan's revisions and comments. */
export class PlanReview extends Review<Post> {
  /** Set from an approval until its work has started, where that takes a while and can fail. */
  start: Start | undefined;
  readonly #plans: Plans;
  readonly #passages = new Map<number, Passages>();
  #shown: RenderedRevision | undefined;

  constructor(id: string, plans: Plans, comments: Comments) {
    super(id, comments);
    this.#plans = plans;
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
    this.#setShown(number, markdown, rendered);
    this.start = undefined;
    this.changed();
    return number;
  }

  /** Stores text that was never submitted as the next revision, and leaves the status alone. */
  async addRevision(markdown: string): Promise<number> {
    const rendered = await renderMarkdown(markdown);
    const number = this.#plans.addRevision(this.id, markdown, rendered.text);
    this.#setShown(number, markdown, rendered);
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

  async shown(): Promise<RenderedRevision> {
    // Looked at again after rendering, since a new revision may have come meanwhile.
    while (this.#shown?.number !== this.#plans.latestNumber(this.id)) {
      const { number, markdown } = this.revision();
      this.#setShown(number, markdown, await renderMarkdown(markdown));
    }
    return this.#shown;
  }

  /** `decision` is for a guest to collect. */
  setStatus(status: Plan["status"], decision?: string): void {
    this.#plans.update(this.id, { status, decision });
    this.start = undefined;
  }

  /** Posts the agent's answer in a thread, and returns what to tell the agent. */
  async reply(thread: string, text: string): Promise<string> {
    const { comment } = await this.post(AGENT, { kind: "comment", parent: thread.trim(), text });
    return `Replied in thread ${comment.parent}.`;
  }

  /** Every comment, with its place in `shown`. */
  views(shown: RenderedRevision): PlanComment[] {
    return this.comments.list().map((comment) => this.#view(comment, shown));
  }

  #view(comment: Comment, shown: RenderedRevision): PlanComment {
    const span = this.#spanOf(comment, shown);
    return { ...viewOf(comment), revision: comment.revision, span, outdated: comment.quote !== null && span === null };
  }

  protected async anchor({ quote = "", start, revision: given }: Post): Promise<Anchor> {
    const shown = await this.shown();
    const revision = given ?? shown.number;
    const passages = this.#passagesOf(revision);
    return { revision, span: passages.find(quote, start) ?? passages.find(quote.replace(MARKUP, ""), start) };
  }

  protected async publish(id: string): Promise<void> {
    const shown = await this.shown();
    // With its thread's first comment, which a reply can reopen.
    const ids = new Set([this.comments.threadOf(id).id, id]);
    const comments = [...ids].map((one) => this.#view(this.comments.get(one), shown));
    this.mount?.streams.send("comments", { revision: shown.number, comments });
  }

  /** Always followed from the revision that it was written on, so a thread finds text that has come back. */
  #spanOf({ id, revision, spanStart, spanEnd }: Comment, shown: RenderedRevision): Span | null {
    if (spanStart === null || spanEnd === null) return null;
    if (!shown.spans.has(id)) {
      // Damage to the database may have taken it.
      if (!this.#passages.has(revision) && !this.#plans.revision(this.id, revision)) return null;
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

  #setShown(number: number, markdown: string, rendered: Rendered): void {
    this.#shown = {
      ...rendered,
      number,
      markdown,
      passages: new Passages(rendered.text),
      spans: new Map(),
      steps: stepsIn(markdown),
    };
  }
}
