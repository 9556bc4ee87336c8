import { createHash } from "node:crypto";
import type { Needs } from "../../../lib/hub/extension.ts";
import { Problem } from "../../../lib/input/problem.ts";
import { openComments } from "../../../lib/review/agent/feedback.ts";
import { LIMITS } from "../../../lib/review/limits.ts";
import { type Anchor, type CheckBrief, type Reading, type Records, Review } from "../../../lib/review/review.ts";
import type { CommentView } from "../../../lib/review/view.ts";
import type { Store } from "../../../lib/store/store.ts";
import { COMMENTS } from "../position.ts";
import type { Anchors } from "./anchors.ts";
import type { Listing } from "./changes.ts";
import { checkBrief, patchOf } from "./check.ts";
import { CheckoutComparison } from "./checkout-comparison.ts";
import type { Comparison } from "./comparison.ts";
import { placeOf } from "./feedback.ts";
import { Looks } from "./looks.ts";
import { filesNamedIn, names } from "./named-files.ts";
import { Placer } from "./placing.ts";
import { ReleasedFiles } from "./released.ts";
import { Reverts } from "./revert/reverts.ts";
import { sideOf } from "./shared/follow.ts";
import type { ChangedFile, DiffComment, Post } from "./view.ts";
import { WithheldFiles } from "./withheld.ts";

const WITHHELD = "This is about a withheld file, so only the owner can read it.";

export interface DiffReviewOptions extends Pick<DiffReview, "key" | "command" | "comparison"> {
  anchors: Anchors;
  store: Store;
  services: Needs<"offers" | "config" | "pi" | "session">;
}

/** Comments on a diff. Each is stored with the file as it stood, and placed anew as that changes. */
export class DiffReview extends Review<Post, DiffComment> {
  readonly noun = "diff";
  readonly messageType = COMMENTS;
  /** Names the checkout, its branch and the base. */
  readonly key: string;
  /** What the person types to open this review. */
  readonly command: string;
  readonly comparison: Comparison;
  readonly withheld: WithheldFiles;
  readonly looks: Looks;
  /** Absent for a turn, whose files may have changed since. */
  readonly reverts: Reverts | undefined;
  readonly #anchors: Anchors;
  readonly #placer: Placer;

  constructor(records: Records, { key, command, comparison, anchors, store, services }: DiffReviewOptions) {
    super(records);
    this.key = key;
    this.command = command;
    this.withheld = new WithheldFiles(services, comparison, new ReleasedFiles(store, this.id), () => this.changed());
    this.#anchors = anchors;
    this.#placer = new Placer(anchors, comparison);
    this.comparison = comparison;
    this.looks = new Looks(store, this.id, comparison, this.withheld);
    const isCheckout = comparison instanceof CheckoutComparison;
    this.reverts = isCheckout ? new Reverts(services, store, this.id, comparison) : undefined;
  }

  /** The next review of this checkout starts from its last commit. */
  forgetBase(): void {
    this.#anchors.setBase(this.id, null);
  }

  openComments(): CommentView[] {
    return openComments(this.comments.views());
  }

  /** Every comment, where it stands in `listing`. */
  async placed(listing: Listing | undefined): Promise<DiffComment[]> {
    const views: DiffComment[] = [];
    for (const comment of this.comments.list())
      views.push({ ...this.comments.viewOf(comment), ...(await this.#placer.place(comment, listing)) });
    return views;
  }

  /** `comments` as a reviewer may see them. */
  async forReviewer(
    comments: DiffComment[],
    files: ChangedFile[],
    listing: Listing | undefined,
  ): Promise<DiffComment[]> {
    const shown = await this.withheld.withoutQuotes(comments, files, listing, (id) => {
      const { revision } = this.comments.get(id);
      return { path: this.#anchors.place(revision)?.path ?? "", text: () => this.#anchors.text(revision) };
    });
    const isWithheld = ({ path, quote }: DiffComment, at: number): boolean =>
      quote !== comments[at]?.quote || files.some((file) => file.path === path && file.withheld);
    const closed = new Set(shown.filter(isWithheld).map(({ id }) => id));
    const unnamed = new Set(files.flatMap(({ path, ignored, withheld }) => (ignored && withheld ? path : [])));
    const hidden = new Set(shown.flatMap(({ id, path }) => (path !== null && unnamed.has(path) ? id : [])));
    const naming = await this.#threadsNamingSecrets(comments, files, listing);
    // A model may repeat the lines that it talks about, and nobody has read its words before they are posted.
    const mayQuote = (comment: DiffComment): boolean =>
      isByModel(comment) && (closed.has(threadOf(comment)) || naming.has(threadOf(comment)));
    return shown
      .filter(({ id, parent }) => !hidden.has(parent ?? id))
      .map((comment) => (mayQuote(comment) ? { ...comment, text: WITHHELD, html: `<p>${WITHHELD}</p>` } : comment));
  }

  /** Of the threads in which a model has spoken, those that name a file which is withheld or ignored, in the diff or not. */
  async #threadsNamingSecrets(
    comments: DiffComment[],
    files: ChangedFile[],
    listing: Listing | undefined,
  ): Promise<Set<string>> {
    const threads = new Set(comments.filter(isByModel).map(threadOf));
    const said = comments
      .filter((comment) => threads.has(threadOf(comment)))
      .map((comment) => ({ ...comment, named: filesNamedIn(this.comparison.dir, comment.text) }));
    const inDiff = new Set(files.map(({ path }) => path));
    const others = new Set(said.flatMap(({ named }) => named).filter((path) => !inDiff.has(path)));
    const withheld = files.flatMap(({ path, withheld }) => (withheld ? path : []));
    const secret = new Set([...withheld, ...(await this.withheld.privateAmong([...others], listing))]);
    const naming = said.filter(
      ({ text, named }) => named.some((path) => secret.has(path)) || withheld.some((path) => names(text, path)),
    );
    return new Set(naming.map(threadOf));
  }

  async read(): Promise<Reading<DiffComment>> {
    const comments = await this.placed(await this.comparison.list().catch(() => undefined));
    return { name: this.comparison.description, comments, placeOf };
  }

  async version(): Promise<string> {
    return this.versionOf(await this.comparison.list().catch(() => undefined));
  }

  versionOf(listing: Listing | undefined): string {
    const { files = [] } = listing ?? {};
    const all = JSON.stringify(files.map(({ path, version }) => [path, version]));
    return createHash("sha256").update(all).digest("base64url").slice(0, 12);
  }

  async checkBrief(): Promise<CheckBrief<Post>> {
    const { comparison } = this;
    const listing = await comparison.list();
    if (comparison instanceof CheckoutComparison) return checkBrief(comparison.dir, listing);
    const files = (await this.withheld.marked(listing)).filter(({ withheld }) => !withheld);
    return checkBrief(comparison.dir, { ...listing, files }, await patchOf(comparison, { ...listing, files }));
  }

  /** The lines that `post` is on. */
  async quoteOf(post: Post): Promise<string | undefined> {
    return (await this.anchor(post)).quote;
  }

  protected async anchor({ kind, path, side, start, end = start, version }: Post): Promise<Anchor> {
    if (path === undefined) return { revision: 0 };
    const [file, listing] = await this.comparison.find(path);
    if (start === undefined || end === undefined) {
      // With the text, by which the file is found after a move.
      const found = await this.comparison.diff(file, listing).catch(() => undefined);
      return { revision: this.#anchors.save(path, side, found ? sideOf(found.diff, side) : []) };
    }
    const text = sideOf((await this.comparison.diff(file, listing, version)).diff, side);
    const lines = text.filter(([number]) => number >= start && number <= end);
    if (lines[0]?.[0] !== start || lines.at(-1)?.[0] !== end)
      throw new Problem(400, "The diff does not have those lines.");
    if (kind !== "comment" && lines.length <= end - start)
      throw new Problem(400, "The diff leaves out some of those lines, so no change to them can be suggested.");
    const quote = lines
      .map(([, line]) => line)
      .join("\n")
      .slice(0, LIMITS.quote)
      .toWellFormed();
    return { revision: this.#anchors.save(path, side, text), span: { start, end }, quote };
  }

  protected publish(): void {
    this.changed();
  }
}

function isByModel({ role }: DiffComment): boolean {
  return role === "agent" || role === "subagent";
}

function threadOf({ id, parent }: DiffComment): string {
  return parent ?? id;
}
