import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../../lib/input/problem.ts";
import type { Comment, Comments } from "../../../lib/review/comments.ts";
import { openComments } from "../../../lib/review/feedback.ts";
import { LIMITS } from "../../../lib/review/limits.ts";
import { type Anchor, Review, type Said, viewOf } from "../../../lib/review/review.ts";
import type { CommentView } from "../../../lib/review/view.ts";
import type { Anchors } from "./anchors.ts";
import type { Comparison, Listing } from "./comparison.ts";
import { follower, sideOf, type Text } from "./follow.ts";
import type { ChangedFile, DiffComment, Side } from "./view.ts";

const MAX_COMPARED = 20;

export interface Post extends Said {
  path?: string;
  side: Side;
  start?: number;
  end?: number;
  /** The version of the file that the lines count in; by default the current one. */
  version?: string;
}

/** Comments on a diff. Each is stored with the file as it stood, and placed anew as that changes. */
export class DiffReview extends Review<Post> {
  readonly comparison: Comparison;
  /** Comments are on their way to the agent. */
  waiting = false;
  readonly #anchors: Anchors;
  /** By anchor, for the version of the file that it was last asked about. */
  readonly #followers = new Map<number, { version: string; follow: ReturnType<typeof follower> }>();

  constructor(id: string, comments: Comments, anchors: Anchors, comparison: Comparison) {
    super(id, comments);
    this.#anchors = anchors;
    this.comparison = comparison;
  }

  open(): CommentView[] {
    return openComments(this.comments.list().map((comment) => ({ ...viewOf(comment), outdated: false })));
  }

  /** Every comment, where it stands in `listing`. */
  async placed(listing: Listing | undefined): Promise<DiffComment[]> {
    const views: DiffComment[] = [];
    for (const comment of this.comments.list())
      views.push({ ...viewOf(comment), ...(await this.#place(comment, listing)) });
    return views;
  }

  /** The file that a comment was written on, as it was then. */
  textUnder(id: string): { path: string; text(): Text } {
    const { revision } = this.comments.get(id);
    return { path: this.#anchors.place(revision)?.path ?? "", text: () => this.#anchors.text(revision) };
  }

  protected async anchor({ path, side, start, end = start, version }: Post): Promise<Anchor> {
    if (path === undefined) return { revision: 0 };
    const [file, listing] = await this.comparison.find(path);
    if (start === undefined || end === undefined) return { revision: this.#anchors.keep(path, side, []) };
    const text = sideOf((await this.comparison.diff(file, listing, version)).diff, side);
    const lines = text.filter(([number]) => number >= start && number <= end);
    if (lines[0]?.[0] !== start || lines.at(-1)?.[0] !== end)
      throw new Problem(400, "The diff does not have those lines.");
    const quote = lines
      .map(([, line]) => line)
      .join("\n")
      .slice(0, LIMITS.quote)
      .toWellFormed();
    return { revision: this.#anchors.keep(path, side, text), span: { start, end }, quote };
  }

  protected publish(): void {
    this.changed();
  }

  /** A new file that was renamed, of which git knows nothing. */
  async #sameAs(anchor: number, listing: Listing): Promise<ChangedFile | undefined> {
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
      (listing && (await this.#sameAs(revision, listing)));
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
