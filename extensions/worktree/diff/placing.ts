import { existsSync } from "node:fs";
import { join } from "node:path";
import { fingerprint, mostSimilar } from "../../../lib/changes/lines.ts";
import type { Comment } from "../../../lib/review/comments.ts";
import type { Anchors } from "./anchors.ts";
import type { Listing } from "./changes.ts";
import type { Comparison } from "./comparison.ts";
import { follower, type NumberedLines, sideOf } from "./shared/follow.ts";
import type { ChangedFile, DiffComment, Side } from "./view.ts";

/** How many files are read in the search for one that has moved. */
const MAX_COMPARED = 20;

/** Finds where a comment stands now, from the file as it was when the comment was written. */
export class Placer {
  readonly #anchors: Anchors;
  readonly #comparison: Comparison;
  /** By anchor, for the version of the file that it was last asked about. */
  readonly #followers = new Map<number, { version: string; follow: ReturnType<typeof follower> }>();
  /** By anchor: the path that it has moved to, among the files that were last searched. */
  readonly #moves = new Map<number, { among: string; path: string | undefined }>();

  constructor(anchors: Anchors, comparison: Comparison) {
    this.#anchors = anchors;
    this.#comparison = comparison;
  }

  async place(
    { revision, spanStart: start, spanEnd: end }: Comment,
    listing: Listing | undefined,
  ): Promise<Pick<DiffComment, "path" | "lines" | "outdated">> {
    const anchor = this.#anchors.place(revision);
    if (!anchor) return { path: null, lines: null, outdated: false };
    const files = listing?.files ?? [];
    const named = files.find(({ path }) => path === anchor.path) ?? files.find(({ from }) => from === anchor.path);
    // One that is still on disk has only had its changes taken back, whatever looks like it.
    const isGone = named
      ? named.kind === "deleted" && anchor.side === "after"
      : !existsSync(join(this.#comparison.dir, anchor.path));
    const file = (isGone && listing && (await this.#movedTo(revision, anchor, listing))) || named;
    if (!file || !listing) return { path: anchor.path, lines: null, outdated: true };
    if (start === null || end === null) return { path: file.path, lines: null, outdated: false };

    // The file may be deleted between the listing and this.
    const now = await this.#comparison.diff(file, listing).catch(() => undefined);
    let known = this.#followers.get(revision);
    if (now && known?.version !== now.version) {
      known = { version: now.version, follow: follower(this.#anchors.text(revision), sideOf(now.diff, anchor.side)) };
      this.#followers.set(revision, known);
    }
    const found = known?.follow({ start, end });
    const lines = found ? { side: anchor.side, start: found.start, end: found.end } : null;
    return { path: file.path, lines, outdated: found?.changed ?? true };
  }

  /** Finds a file by its content, since git cannot follow one that the base lacks or that has been rewritten. */
  async #movedTo(
    revision: number,
    anchor: { path: string; side: Side },
    listing: Listing,
  ): Promise<ChangedFile | undefined> {
    const arrivals = listing.files.filter(({ kind }) => /added|untracked|renamed/.test(kind));
    const among = arrivals.map(({ path, version }) => `${version} ${path}`).join("\0");
    if (this.#moves.get(revision)?.among !== among) {
      const text = this.#anchors.text(revision);
      const name = anchor.path.split("/").at(-1);
      const distance = ({ path, kind, added = 0 }: ChangedFile): number =>
        path.split("/").at(-1) === name ? -1 : kind === "renamed" ? text.length / 4 : Math.abs(added - text.length);
      const likely = text.length > 0 ? arrivals.toSorted((one, other) => distance(one) - distance(other)) : [];
      const candidates = new Map<string, Set<string>>();
      for (const file of likely.slice(0, MAX_COMPARED)) {
        const now = await this.#comparison.diff(file, listing).catch(() => undefined);
        if (now) candidates.set(file.path, fingerprintOf(sideOf(now.diff, anchor.side)));
      }
      this.#moves.set(revision, { among, path: mostSimilar(fingerprintOf(text), candidates, { mayHaveGrown: true }) });
    }
    return arrivals.find(({ path }) => path === this.#moves.get(revision)?.path);
  }
}

function fingerprintOf(text: NumberedLines): Set<string> {
  return fingerprint(text.map(([, line]) => line));
}
