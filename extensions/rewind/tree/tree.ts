import type { Algorithm } from "../store/contents.ts";
import { nameOf, parentOf } from "./path.ts";
import type { Version } from "./version.ts";

/** A path's new version, or none where it has gone. */
export type Update = [path: string, version?: Version | null];

const NONE: ReadonlySet<string> = new Set();

/** What a workspace held at its last scan. */
export class Tree {
  readonly root: string;
  /** That of the workspace's repository when it was first scanned, so that files and git's objects have the same ids. */
  readonly algorithm: Algorithm;
  readonly versions = new Map<string, Version>();
  readonly gaps = new Set<string>();
  /** The folders that have a `.git`. */
  readonly checkouts = new Set<string>();
  readonly #children = new Map<string, Set<string>>();

  constructor(root: string, algorithm: Algorithm) {
    this.root = root;
    this.algorithm = algorithm;
  }

  /** As whole paths. */
  children(folder: string): ReadonlySet<string> {
    return this.#children.get(folder) ?? NONE;
  }

  apply([path, version]: Update): void {
    const parent = parentOf(path);
    if (version) this.versions.set(path, version);
    else this.versions.delete(path);
    mark(this.gaps, path, version?.gap !== undefined);
    if (nameOf(path) === ".git") mark(this.checkouts, parent, Boolean(version));
    if (path === "") return;
    const siblings = this.#children.get(parent) ?? new Set();
    mark(siblings, path, Boolean(version));
    if (siblings.size > 0) this.#children.set(parent, siblings);
    else this.#children.delete(parent);
  }
}

function mark(set: Set<string>, path: string, isIn: boolean): void {
  if (isIn) set.add(path);
  else set.delete(path);
}
