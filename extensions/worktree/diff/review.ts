import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Needs } from "../../../lib/hub/extension.ts";
import { Problem } from "../../../lib/input/problem.ts";
import { openComments } from "../../../lib/review/agent/feedback.ts";
import type { Comment } from "../../../lib/review/comments.ts";
import { LIMITS } from "../../../lib/review/limits.ts";
import { type Anchor, type CheckBrief, type Reading, type Records, Review } from "../../../lib/review/review.ts";
import type { CommentView } from "../../../lib/review/view.ts";
import { sanitizeLine } from "../../../lib/text/format.ts";
import { COMMENTS } from "../position.ts";
import type { Anchors } from "./anchors.ts";
import type { Listing } from "./changes.ts";
import { checkBrief } from "./check.ts";
import type { Comparison } from "./comparison.ts";
import { placeOf } from "./feedback.ts";
import { follower, sideOf } from "./follow.ts";
import type { ChangedFile, DiffComment, Post } from "./view.ts";
import { WithheldFiles } from "./withheld.ts";

const MAX_COMPARED = 20;
const WITHHELD = "This is about a withheld file, so only the owner can read it.";

export interface DiffReviewOptions extends Pick<DiffReview, "key" | "command" | "comparison"> {
  anchors: Anchors;
  services: Needs<"offers" | "config">;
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
  readonly #anchors: Anchors;
  /** By anchor, for the version of the file that it was last asked about. */
  readonly #followers = new Map<number, { version: string; follow: ReturnType<typeof follower> }>();

  constructor(records: Records, { key, command, comparison, anchors, services }: DiffReviewOptions) {
    super(records);
    this.key = key;
    this.command = command;
    this.withheld = new WithheldFiles(services, comparison, () => this.changed());
    this.#anchors = anchors;
    this.comparison = comparison;
  }

  openComments(): CommentView[] {
    return openComments(this.comments.views());
  }

  /** Every comment, where it stands in `listing`. */
  async placed(listing: Listing | undefined): Promise<DiffComment[]> {
    const views: DiffComment[] = [];
    for (const comment of this.comments.list())
      views.push({ ...this.comments.viewOf(comment), ...(await this.#place(comment, listing)) });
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
    // A model may repeat the lines that it talks about, and nobody has read its words before they are posted.
    return shown.map((comment) =>
      closed.has(comment.parent ?? comment.id) && (comment.role === "agent" || comment.role === "subagent")
        ? { ...comment, text: WITHHELD, html: `<p>${WITHHELD}</p>` }
        : comment,
    );
  }

  async read(): Promise<Reading<DiffComment>> {
    const { dir, base } = this.comparison;
    const comments = await this.placed(await this.comparison.list().catch(() => undefined));
    return { name: `the changes in ${dir} against ${sanitizeLine(base.label)}`, comments, placeOf };
  }

  async version(): Promise<string> {
    const { files = [] } = (await this.comparison.list().catch(() => undefined)) ?? {};
    const all = JSON.stringify(files.map(({ path, version }) => [path, version]));
    return createHash("sha256").update(all).digest("base64url").slice(0, 12);
  }

  async checkBrief(): Promise<CheckBrief<Post>> {
    return checkBrief(this.comparison.dir, await this.comparison.list());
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
