import { Problem } from "../../input/problem.ts";
import { type Rendered, renderMarkdown } from "../../markdown/render.ts";
import type { Author, Comment } from "../comments.ts";
import { type Anchor, type CheckBrief, type PostFields, type Reading, Review } from "../review.ts";
import type { Span } from "../view.ts";
import { Passages } from "./anchor.ts";
import { outdatedPlace, placeInText, surroundingsOf } from "./place.ts";
import { RenderedText } from "./rendered-text.ts";
import type { TextComment } from "./view.ts";

export interface Revision {
  number: number;
  markdown: string;
  /** As rendered then. Its comments count their offsets in this. */
  text: string;
}

/** The latest revision, rendered, with the places of the comments that have been looked up in it. */
export interface Shown extends Rendered {
  number: number;
  markdown: string;
  rendered: RenderedText;
  spans: Map<string, Span | null>;
}

export interface TextPost extends PostFields {
  quote?: string;
  revision?: number;
  start?: number;
  /** Refuse a quote that the text does not have, instead of keeping it as outdated. */
  mustMatch?: boolean;
}

/** A page quotes the rendered text, but a program may quote the Markdown. */
const MARKUP = /^ *(#+|[-*>]|\d+\.) |[*`~|]|\b_|_\b/gm;
/** How many earlier revisions are kept rendered. */
const MAX_RENDERED = 8;

/** The review of a plan or a document: numbered revisions, and comments on their rendered text. */
export abstract class TextReview extends Review<TextPost, TextComment> {
  readonly #earlier = new Map<number, { stored: Passages; rendered: RenderedText }>();
  /** By outdated comment: where it stood in its own revision. */
  readonly #formerPlaces = new Map<string, string>();
  #shown: Shown | undefined;

  abstract get title(): string;

  /** Those that are stored, oldest first. */
  abstract revisionNumbers(): number[];

  protected abstract stored(number: number): Revision | undefined;

  /** What the model is told that revision `number` is. */
  protected abstract nameOf(number: number): string;

  /** The start of the reviewing subagent's task. */
  protected abstract checkMaterial(markdown: string): string;

  /** Whether it is plain text, shown line for line. */
  protected get isPlain(): boolean {
    return false;
  }

  /** The oldest revision that this person may read. */
  firstReadable(_person: Author): number {
    return 0;
  }

  render(markdown: string): Promise<Rendered> {
    return renderMarkdown(markdown);
  }

  revision(number?: number): Revision {
    const revision = this.stored(number ?? this.#latestNumber());
    if (revision) return revision;
    const why =
      number === undefined ? `This ${this.noun} has not been submitted yet.` : `There is no revision ${number}.`;
    throw new Problem(404, why);
  }

  async shown(): Promise<Shown> {
    // Looked at again after rendering, since a new revision may have come meanwhile.
    while (this.#shown?.number !== this.#latestNumber()) {
      const { number, markdown } = this.revision();
      this.setShown(number, markdown, await this.render(markdown));
    }
    return this.#shown;
  }

  /** The latest revision, and the comments that `pick` gives with their places in it. */
  async placed(pick = (): Comment[] => this.comments.list()): Promise<{ shown: Shown; comments: TextComment[] }> {
    for (;;) {
      const shown = await this.shown();
      const comments = pick();
      const missing = comments.filter(({ id, spanStart }) => spanStart !== null && !shown.spans.has(id));
      if (missing.length === 0) return { shown, comments: comments.map((comment) => this.#view(comment, shown)) };
      // That waits, so the comments are then read again.
      missing.sort((one, other) => one.revision - other.revision);
      for (const comment of missing) shown.spans.set(comment.id, await this.#follow(comment, shown));
    }
  }

  async read(): Promise<Reading<TextComment>> {
    const { shown, comments } = await this.placed();
    const placeOf = (first: TextComment): string[] => {
      if (first.quote === null) return [`On the whole ${this.noun}.`];
      if (first.span) return [placeInText(first.span, shown.rendered, this.isPlain)];
      return [outdatedPlace(first, this.#formerPlaces.get(first.id))];
    };
    return { name: this.nameOf(shown.number), comments, placeOf };
  }

  async version(): Promise<string> {
    return String(this.#latestNumber());
  }

  async checkBrief(): Promise<CheckBrief<TextPost>> {
    const { number: revision, markdown } = this.revision();
    return {
      material: this.checkMaterial(markdown),
      fields: `"quote": "a few words that stand only once in the ${this.noun}, copied exactly; leave it out for the whole"`,
      postsFor: ({ text, quote }) => {
        const onWhole = { kind: "comment" as const, text, revision };
        return quote?.trim() ? [{ ...onWhole, quote, mustMatch: true }, onWhole] : [onWhole];
      },
    };
  }

  protected async anchor({ quote = "", start, revision: given, mustMatch }: TextPost): Promise<Anchor> {
    const revision = given ?? (await this.shown()).number;
    const { stored, rendered } = await this.#textsOf(revision);
    // The page counts in the text as it is rendered today, which a new release may do otherwise.
    const find = (passages: Passages): Span | undefined =>
      passages.find(quote, start) ?? passages.find(quote.replace(MARKUP, ""), start);
    const seen = find(rendered.passages);
    if (!seen && mustMatch) throw new Problem(404, `The ${this.noun} does not have this text.`);
    const span = (seen && rendered.passages.follow(seen, stored)) ?? find(stored);
    const isAsSeen = !seen || rendered.quote(seen) === rendered.passages.text.slice(seen.start, seen.end);
    return { revision, span, quote: (seen && (mustMatch || !isAsSeen) ? rendered.quote(seen) : quote) || undefined };
  }

  protected async publish(id: string): Promise<void> {
    if (!this.mount) return;
    // With its thread's first comment, which a reply can reopen.
    const ids = new Set([this.comments.threadOf(id).id, id]);
    const { shown, comments } = await this.placed(() => [...ids].map((one) => this.comments.get(one)));
    this.mount?.streams.send("comments", { revision: shown.number, comments });
  }

  protected setShown(number: number, markdown: string, rendered: Rendered): void {
    this.#shown = { ...rendered, number, markdown, rendered: new RenderedText(rendered), spans: new Map() };
  }

  #latestNumber(): number {
    return this.revisionNumbers().at(-1) ?? 0;
  }

  #view(comment: Comment, { spans }: Shown): TextComment {
    const span = spans.get(comment.id) ?? null;
    const outdated = comment.quote !== null && span === null;
    return { ...this.comments.viewOf(comment), revision: comment.revision, span, outdated };
  }

  /** Always from the revision that it was written on, so a thread finds text that has come back. */
  async #follow({ id, revision, spanStart: start, spanEnd: end }: Comment, shown: Shown): Promise<Span | null> {
    // Damage to the database may have taken the revision.
    if (start === null || end === null || !this.revisionNumbers().includes(revision)) return null;
    const { stored, rendered } = await this.#textsOf(revision);
    const then = stored.follow({ start, end }, rendered.passages);
    const now = then && rendered.follow(then, shown.rendered);
    if (then && !now) this.#formerPlaces.set(id, surroundingsOf(then, rendered));
    return now ?? null;
  }

  async #textsOf(number: number): Promise<{ stored: Passages; rendered: RenderedText }> {
    const known = this.#earlier.get(number);
    if (known) return known;
    const { markdown, text } = this.revision(number);
    const rendered =
      this.#shown?.number === number ? this.#shown.rendered : new RenderedText(await this.render(markdown));
    const texts = { rendered, stored: text === rendered.passages.text ? rendered.passages : new Passages(text) };
    const [oldest] = this.#earlier.keys();
    if (oldest !== undefined && this.#earlier.size >= MAX_RENDERED) this.#earlier.delete(oldest);
    this.#earlier.set(number, texts);
    return texts;
  }
}
