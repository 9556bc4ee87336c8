import { isDeepStrictEqual } from "node:util";
import type { Needs } from "../../../lib/hub/extension.ts";
import { Problem } from "../../../lib/input/problem.ts";
import type { Comment, Comments } from "../../../lib/review/comments.ts";
import { openComments } from "../../../lib/review/feedback.ts";
import { LIMITS } from "../../../lib/review/limits.ts";
import { type Anchor, type PostFields, Review, viewOf } from "../../../lib/review/review.ts";
import type { CommentView } from "../../../lib/review/view.ts";
import type { Anchors } from "./anchors.ts";
import type { Listing } from "./changes.ts";
import type { Comparison } from "./comparison.ts";
import { follower, sideOf } from "./follow.ts";
import type { ChangedFile, DiffComment, Side } from "./view.ts";
import { WithheldFiles } from "./withheld.ts";

const MAX_COMPARED = 20;

export interface Post extends PostFields {
  path?: string;
  side: Side;
  start?: number;
  end?: number;
  /** The version of the file that the line numbers refer to; by default the current one. */
  version?: string;
}

export interface DiffReviewOptions extends Pick<DiffReview, "key" | "command" | "comparison"> {
  anchors: Anchors;
  services: Needs<"offers" | "config">;
}

/** Comments on a diff. Each is stored with the file as it stood, and placed anew as that changes. */
export class DiffReview extends Review<Post> {
  /** Names the checkout, its branch and the base. */
  readonly key: string;
  /** What the person types to open this review. */
  readonly command: string;
  readonly comparison: Comparison;
  readonly withheld: WithheldFiles;
  readonly #anchors: Anchors;
  /** By anchor, for the version of the file that it was last asked about. */
  readonly #followers = new Map<number, { version: string; follow: ReturnType<typeof follower> }>();

  constructor(id: string, comments: Comments, { key, command, comparison, anchors, services }: DiffReviewOptions) {
    super(id, comments);
    this.key = key;
    this.command = command;
    this.withheld = new WithheldFiles(services, comparison, () => this.changed());
    this.#anchors = anchors;
    this.comparison = comparison;
  }

  openComments(): CommentView[] {
    return openComments(this.comments.list().map((comment) => ({ ...viewOf(comment), outdated: false })));
  }

  /** Every comment, where it stands in `listing`. */
  async placed(listing: Listing | undefined): Promise<DiffComment[]> {
    const views: DiffComment[] = [];
    for (const comment of this.comments.list())
      views.push({ ...viewOf(comment), ...(await this.#place(comment, listing)) });
    return views;
  }

  /** `comments` as a reviewer may see them. */
  forReviewer(comments: DiffComment[], files: ChangedFile[], listing: Listing | undefined): Promise<DiffComment[]> {
    return this.withheld.withoutQuotes(comments, files, listing, (id) => {
      const { revision } = this.comments.get(id);
      return { path: this.#anchors.place(revision)?.path ?? "", text: () => this.#anchors.text(revision) };
    });
  }

  protected async anchor({ path, side, start, end = start, version }: Post): Promise<Anchor> {
    if (path === undefined) return { revision: 0 };
    const [file, listing] = await this.comparison.find(path);
    if (start === undefined || end === undefined) return { revision: this.#anchors.save(path, side, []) };
    const text = sideOf((await this.comparison.diff(file, listing, version)).diff, side);
    const lines = text.filter(([number]) => number >= start && number <= end);
    if (lines[0]?.[0] !== start || lines.at(-1)?.[0] !== end)
      throw new Problem(400, "The diff does not have those lines.");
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

  /** Finds a new file by its content after a rename, which git cannot follow. */
  async #renamedTo(anchor: number, listing: Listing): Promise<ChangedFile | undefined> {
    const text = this.#anchors.text(anchor);
    const alike = listing.files.filter(({ kind, added }) => /added|untracked/.test(kind) && added === text.length);
    for (const file of text.length > 0 ? alike.slice(0, MAX_COMPARED) : []) {
      const now = await this.comparison.diff(file, listing).catch(() => undefined);
      if (now && isDeepStrictEqual(sideOf(now.diff, "after"), text)) return file;
    }
    return undefined;
  }

  async #place(
    { revision, spanStart: start, spanEnd: end }: Comment,
    listing: Listing | undefined,
  ): Promise<Pick<DiffComment, "path" | "lines" | "outdated">> {
    const anchor = this.#anchors.place(revision);
    if (!anchor) return { path: null, lines: null, outdated: false };
    const files = listing?.files ?? [];
    const file =
      files.find(({ path }) => path === anchor.path) ??
      files.find(({ from }) => from === anchor.path) ??
      (listing && (await this.#renamedTo(revision, listing)));
    if (!file || !listing) return { path: anchor.path, lines: null, outdated: true };
    if (start === null || end === null) return { path: file.path, lines: null, outdated: false };

    // The file may be deleted between the listing and this.
    const now = await this.comparison.diff(file, listing).catch(() => undefined);
    let known = this.#followers.get(revision);
    if (now && known?.version !== now.version) {
      known = { version: now.version, follow: follower(this.#anchors.text(revision), sideOf(now.diff, anchor.side)) };
      this.#followers.set(revision, known);
    }
    const found = known?.follow({ start, end });
    const lines = found ? { side: anchor.side, start: found.start, end: found.end } : null;
    return { path: file.path, lines, outdated: found?.changed ?? true };
  }
}
