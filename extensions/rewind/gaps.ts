import { join } from "node:path";
import { toText } from "../../lib/fs/byte-path.ts";
import { tryLstat } from "../../lib/fs/disk-view.ts";
import type { Uncovered } from "../../lib/hub/offers.ts";
import type { Notices } from "../../lib/terminal/notices.ts";
import { firstOf, sanitizeLine } from "../../lib/text/format.ts";
import { WHY_NOT_COVERED } from "./tree/coverage.ts";
import { ancestorsOf, isWithin, parentOf, pathIn } from "./tree/path.ts";
import type { Sighting } from "./tree/scan.ts";
import type { Tree } from "./tree/tree.ts";
import { isPrecious, type Version } from "./tree/version.ts";

/** What in a git directory is history, and not a lock or the state of a merge. */
const HISTORY = /^\/(?:objects|refs|reftable|logs|packed-refs|modules|lfs)(?:\/|$)(?!.*\.lock$)/;

/** What destroying `paths` would lose for good. They are absolute, and the tree's last scan has looked at them. */
export function gapsIn({ root, versions, gaps }: Tree, paths: string[]): Uncovered[] {
  const found = new Map<string, string>();
  const precious = [...gaps].filter((gap) => isPrecious(versions.get(gap)));
  for (const absolute of paths.filter(tryLstat)) {
    const path = pathIn(root, absolute);
    if (path === undefined) found.set(absolute, "outside the workspace");
    if (path === undefined) continue;
    const around = versions.has(path) ? undefined : ancestorsOf(path).find((folder) => versions.has(folder));
    for (const gap of precious.filter((each) => each === around || isWithin(path, each))) {
      const version = versions.get(gap);
      const isInside = gap === around;
      if (!isPrecious(version) || (isInside && version.gap === "repository" && !HISTORY.test(path.slice(gap.length))))
        continue;
      // A folder that lies in a gap is named with that gap, unless it is what the call names.
      if (isInside || gap === path || !precious.includes(parentOf(gap)))
        found.set(isInside ? absolute : join(root, toText(gap)), WHY_NOT_COVERED[version.gap]);
    }
  }
  return [...found].map(([path, why]) => ({ path, why }));
}

/** As the person sees a path: on one line, and a folder with its slash. */
export function showPath(path: string, version?: Version): string {
  return sanitizeLine(toText(path), 200) + (version?.kind === "folder" ? "/" : "");
}

export function showGap(path: string, version: Version): string {
  return `${showPath(path, version)} (${WHY_NOT_COVERED[version.gap ?? "unreadable"]})`;
}

/** What the tree leaves out that the person would miss, but for repositories, which they know that it does. */
export function preciousGaps({ versions, gaps }: Tree): string[] {
  return [...gaps].filter((path) => {
    const version = versions.get(path);
    const isOutermost = path === "" || !gaps.has(parentOf(path));
    return isPrecious(version) && isOutermost && version.gap !== "repository" && version.gap !== "pi";
  });
}

export function describeGaps(tree: Tree, paths: string[]): string {
  if (paths.includes(""))
    return `Checkpoints cover only the files that a call names, since ${tree.root} is too wide. Start Pi in a project's folder to have all of it covered.`;
  const shown = paths.flatMap((path) => [tree.versions.get(path) ?? []].flat().map((each) => showGap(path, each)));
  return `Checkpoints leave out ${firstOf(shown)}, so /rewind cannot bring ${paths.length > 1 ? "those" : "it"} back.`;
}

/** Tells the person once of each gap, before the first call that could touch it. */
export class GapNotice {
  readonly #notices: Notices;
  readonly #isSilent: boolean;
  #waiting: string | undefined;

  constructor(notices: Notices, isSilent: boolean) {
    this.#notices = notices;
    this.#isSilent = isSilent;
  }

  see(sightings: Sighting[], tree: Tree): void {
    const fresh = new Set(sightings.flatMap(({ path, isNewGap }) => (isNewGap ? path : [])));
    const paths = fresh.size > 0 ? preciousGaps(tree).filter((path) => fresh.has(path)) : [];
    if (paths.length > 0 && !this.#isSilent) this.#waiting = describeGaps(tree, paths);
  }

  show(): void {
    if (this.#waiting) this.#notices.notify(this.#waiting);
    this.#waiting = undefined;
  }
}
