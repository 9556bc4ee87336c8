import { unwatchFile, watchFile } from "node:fs";
import { extname } from "node:path";
import type { Rendered } from "../../lib/markdown/render.ts";
import type { Author } from "../../lib/review/comments.ts";
import type { Anchor, Reading, Records } from "../../lib/review/review.ts";
import { type Revision, type TextPost, TextReview } from "../../lib/review/text/review.ts";
import type { TextComment } from "../../lib/review/text/view.ts";
import { serial } from "../../lib/runtime/serial.ts";
import { fenced, messageOf, outsideBlock } from "../../lib/text/format.ts";
import type { Document, Documents } from "./documents.ts";
import { COMMENTS_MESSAGE } from "./entries.ts";
import { type Content, readDocument } from "./source.ts";

/** Polled, since an editor replaces the file, and a mounted disk may send no events. */
const POLL_MS = 300;

/** Comments on a file or an answer. Each state of the file that is seen becomes a revision. */
export class DocumentReview extends TextReview {
  readonly messageType = COMMENTS_MESSAGE;
  readonly noun: string;
  document: Document;
  /** Why the file cannot be read now, or what to know of its conversion. */
  failure: string | undefined;
  warning: string | undefined;
  readonly #documents: Documents;
  readonly #inTurn = serial();
  #watched: string | undefined;

  constructor(records: Records, documents: Documents, document: Document) {
    super(records);
    this.#documents = documents;
    this.document = document;
    this.noun = document.file ? "document" : "answer";
  }

  get title(): string {
    return this.document.title;
  }

  revisionNumbers(): number[] {
    return this.#documents.numbers(this.id);
  }

  override async admit(reviewer: string): Promise<void> {
    // The owner may have saved it a moment ago.
    await this.#sync();
    this.#documents.admit(this.id, reviewer);
  }

  /** The owner may have taken something out of the file before sharing it. */
  override firstReadable({ id, role }: Author): number {
    return role === "owner" ? 0 : this.#documents.firstReadable(this.id, id);
  }

  override render(text: string): Promise<Rendered> {
    if (!this.isPlain) return super.render(text);
    const language = extname(this.document.file ?? "").replace(/^\.mermaid$|\W/g, "");
    return super.render(fenced(text.replace(/\n$/, ""), language));
  }

  /** Takes `content` in as the next revision, unless it is the latest. */
  async update({ text, warning }: Content): Promise<void> {
    this.failure = undefined;
    this.warning = warning;
    if (this.stored(this.revisionNumbers().at(-1) ?? 0)?.markdown !== text) {
      const rendered = await this.render(text);
      const commented = (): number[] => this.comments.list().map(({ revision }) => revision);
      this.setShown(
        this.#documents.addRevision(this.id, { markdown: text, text: rendered.text }, commented),
        text,
        rendered,
      );
    }
    this.changed();
  }

  /** Follows the file while the page is served. */
  watchWhileServed(): void {
    const wanted = (this.mount && this.document.file) ?? undefined;
    if (wanted === this.#watched) return;
    if (this.#watched) unwatchFile(this.#watched, this.#sync);
    this.#watched = wanted;
    if (wanted) watchFile(wanted, { interval: POLL_MS, persistent: false }, this.#sync);
  }

  override async read(): Promise<Reading<TextComment>> {
    await this.#sync();
    return super.read();
  }

  protected override get isPlain(): boolean {
    return this.document.form === "plain";
  }

  /** A draft may be older than the oldest revision that is kept. */
  protected override anchor(post: TextPost): Promise<Anchor> {
    const numbers = this.revisionNumbers();
    const isPruned =
      post.revision !== undefined && post.revision < (numbers.at(-1) ?? 0) && !numbers.includes(post.revision);
    return super.anchor(isPruned ? { ...post, revision: undefined } : post);
  }

  /** Not as an event, since an old comment's quote is not for everyone. */
  protected override async publish(): Promise<void> {
    this.changed();
  }

  protected stored(number: number): Revision | undefined {
    return this.#documents.revision(this.id, number);
  }

  protected nameOf(): string {
    const { file, form, title } = this.document;
    if (!file) return `your earlier answer that begins ${JSON.stringify(title)}`;
    return form === "converted" ? `${file}, as read_doc gives it` : file;
  }

  protected checkMaterial(text: string): string {
    const { file } = this.document;
    return `Review this ${file ? `document, ${file}` : "answer of a coding agent"}. Look for what is wrong, missing or self-contradictory, and check what it says of the code against the code.\n\n${outsideBlock(file ?? "answer", text)}`;
  }

  readonly #sync = (): Promise<void> =>
    this.#inTurn(async () => {
      try {
        if (this.document.file) await this.update(await readDocument(this.document.file));
      } catch (error) {
        this.failure = messageOf(error);
        this.changed();
      }
    });
}
