import { readlinkSync, type Stats } from "node:fs";
import { onDisk } from "../../../lib/fs/byte-path.ts";
import type { Pace } from "../pace.ts";
import { Coverage, MAX_ENTRIES, type Workspace } from "./coverage.ts";
import { namesIn, statIn } from "./disk.ts";
import { childOf, parentOf } from "./path.ts";
import type { PathSet } from "./path-set.ts";
import type { Tree } from "./tree.ts";
import { type Gap, hasStamp, kindOf, type Version, versionOf } from "./version.ts";

/** A path that is no longer as the tree has it. A file's `content` is still to be read. */
export interface Sighting {
  path: string;
  version: Version | undefined;
  /** It lies where the tree did not look before, so it may have been there all along. */
  isDiscovered?: boolean;
  /** It has a gap now, and had none before. */
  isNewGap?: boolean;
  /** The file has other names too. */
  isLinked?: boolean;
}

export interface ScanOptions {
  /** Looked at even inside a gap, because a call names them or git tracks them. */
  named: PathSet;
  /** Those of `named` that an earlier scan has looked at. */
  seen: PathSet;
  /** If given, nothing else can have changed. */
  only?: PathSet;
  /** Called before a folder's entries are looked at. */
  onFolder?(path: string, stats: Stats): void;
}

interface Visit {
  folder: string;
  stats: Stats;
  /** Whether all below it is looked at, and not just the paths of `only`. */
  isDeep: boolean;
  isDiscovered: boolean;
  /** The gap of its parent. */
  around: Gap | undefined;
}

/** Compares the disk with a tree, by the files' stamps. It changes neither. */
export class Scan {
  readonly #tree: Tree;
  readonly #coverage: Coverage;
  readonly #options: ScanOptions;
  readonly #sightings: Sighting[] = [];
  /** Breadth first, so that a limit cuts off what is deepest. */
  readonly #queue: Visit[] = [];
  #entries: number;

  constructor(tree: Tree, workspace: Workspace, options: ScanOptions) {
    this.#tree = tree;
    this.#coverage = new Coverage(workspace);
    this.#options = options;
    this.#entries = tree.versions.size;
  }

  async run(pace: Pace): Promise<Sighting[]> {
    this.#look("", !this.#options.only, this.#entries === 0, undefined);
    for (const visit of this.#queue) {
      if (pace.isDue) await pace.rest();
      this.#visit(visit);
    }
    return this.#sightings;
  }

  #look(path: string, isDeep: boolean, isDiscovered: boolean, around: Gap | undefined): void {
    const known = this.#tree.versions.get(path);
    let stats: Stats | undefined;
    try {
      stats = statIn(this.#tree.root, path);
    } catch {
      // Its folder is closed to this account, which does not mean that it has gone.
      return;
    }
    const isUntouched = known && stats && !known.isRacy && hasStamp(known, stats);
    if (isUntouched && known.kind !== "folder" && !(known.gap && this.#options.named.has(path))) return;
    const kind = stats && kindOf(stats);
    if (!stats || !kind) this.#forget(path);
    else if (kind === "folder") this.#queue.push({ folder: path, stats, isDeep, isDiscovered, around });
    else {
      for (const child of this.#tree.children(path)) this.#forget(child);
      const version = { ...versionOf(kind, stats), ...this.#read(path, stats) };
      this.#sightings.push({ path, version, isDiscovered, isLinked: stats.nlink > 1 });
    }
  }

  #read(path: string, stats: Stats): Pick<Version, "content" | "gap"> {
    if (stats.isFile()) {
      const gap = this.#coverage.closed(path, false);
      return { gap: gap ?? this.#coverage.file(path, stats.size, this.#options.named.has(path)) };
    }
    try {
      return { content: readlinkSync(onDisk(this.#tree.root, path), "latin1") };
    } catch {
      return { gap: "unreadable" };
    }
  }

  #visit(visit: Visit): void {
    const { folder, stats } = visit;
    const { named, seen, only, onFolder } = this.#options;
    const known = this.#tree.versions.get(folder);
    const was = known?.kind === "folder" ? known : undefined;
    const children = this.#tree.children(folder);
    const isUntouched = was && !was.isRacy && hasStamp(was, stats) && !(was.gap && named.has(folder));
    const wasCovered = was !== undefined && !was.gap;
    // Before the listing, so that nothing falls between the two.
    if (!was?.gap || children.size > 0 || named.below(folder)) onFolder?.(folder, stats);
    const { gap, names } = isUntouched ? { gap: was.gap, names: undefined } : this.#list(visit, wasCovered);
    if (!isUntouched) {
      const version = { ...versionOf("folder", stats), gap };
      this.#sightings.push({ path: folder, version, isDiscovered: visit.isDiscovered });
    }
    if (gap === "repository" || gap === "pi") return;
    if (was?.gap && !gap) onFolder?.(folder, stats);

    const isDeep = visit.isDeep || only?.has(folder) === true || was?.ino !== stats.ino || was.gap !== gap;
    const listed = names && new Set(names.map((name) => childOf(folder, name)));
    const [dirty, wanted] = [only?.below(folder), named.below(folder)];
    for (const child of children) {
      // By the listing, since on a disk that ignores case the old name of a renamed file still leads to it.
      if (listed && !listed.has(child)) this.#forget(child);
      else if (isDeep || dirty?.has(child) || wanted?.has(child)) this.#look(child, isDeep, false, gap);
    }
    const fresh = gap ? (wanted ?? []) : (listed ?? []);
    const wasBlind = was ? !wasCovered : visit.isDiscovered;
    for (const child of fresh) {
      if (children.has(child)) continue;
      this.#entries++;
      this.#look(child, true, wasBlind && !seen.below(parentOf(child))?.has(child), gap);
    }
  }

  #list({ folder, around }: Visit, wasCovered: boolean): { gap: Gap | undefined; names?: string[] } {
    const closed = this.#coverage.closed(folder, true);
    if (closed) return { gap: closed };
    const isAskedFor = this.#options.named.has(folder) && around !== "generated";
    if (around && !wasCovered && !isAskedFor) return { gap: around };
    const names = namesIn(this.#tree.root, folder);
    if (!names) return { gap: "unreadable" };
    const gap = this.#coverage.folder(folder, names, around);
    const isOneTooMany = !wasCovered && this.#entries + names.length > MAX_ENTRIES;
    return gap || isOneTooMany ? { gap: gap ?? "wide" } : { gap, names };
  }

  #forget(path: string): void {
    if (!this.#tree.versions.has(path)) return;
    this.#sightings.push({ path, version: undefined });
    for (const child of this.#tree.children(path)) this.#forget(child);
  }
}
