import { isAbsolute, join, relative, sep } from "node:path";
import type { GitReader } from "../../lib/changes/reader.ts";
import type { TreeWatcher } from "../../lib/changes/watcher.ts";
import { isUnder, realLocation } from "../../lib/fs/path.ts";
import { findCheckout } from "../../lib/git/checkout.ts";
import { Problem } from "../../lib/input/problem.ts";
import type { ShownPaths } from "./shown.ts";

const MAX_PATH = 4096;
/** `.git`, and the other names that some file systems resolve to it. */
const GIT_FOLDER = /^(?:\.git[. ]*|git~1)$/i;

/** The folder that the page shows. */
export interface Tree {
  root: Root;
  git: GitReader;
  watcher: TreeWatcher;
  shown: ShownPaths;
}

export function isGitName(name: string): boolean {
  return GIT_FOLDER.test(name.replace(/\p{Default_Ignorable_Code_Point}/gu, ""));
}

/** The root is the boundary: every path that the page names passes here. */
export class Root {
  readonly dir: string;
  /** The repository may lie in the tree under another name. */
  readonly #gitDir: string | undefined;

  constructor(dir: string) {
    this.dir = realLocation(dir);
    const { top = dir, git } = findCheckout(dir) ?? {};
    // A bare repository may have its worktrees inside it.
    this.#gitDir = git && !isUnder(git.common, top) ? git.common : undefined;
  }

  /** Where `path` really is. It is relative, with `/` between its parts, and empty for the root. */
  locate(path: string): string {
    const parts = path === "" ? [] : path.split("/");
    const isInvalid = (part: string): boolean =>
      ["", ".", ".."].includes(part) || part.includes("\0") || part.includes(sep);
    if (path.length > MAX_PATH || isAbsolute(path) || parts.some(isInvalid)) {
      throw new Problem(400, "Give a plain path from the root, without .. in it.");
    }
    let location: string;
    try {
      location = realLocation(join(this.dir, ...parts));
    } catch {
      throw new Problem(404, "This path cannot be followed.");
    }
    if (!isUnder(this.dir, location))
      throw new Problem(403, "This link leads out of the working tree, so it is not shown.");
    const isInGitDir = this.#gitDir !== undefined && isUnder(this.#gitDir, location);
    if (isInGitDir || [...parts, ...relative(this.dir, location).split(sep)].some(isGitName)) {
      throw new Problem(403, "Git's own files are not shown.");
    }
    return location;
  }

  shows(path: string): boolean {
    try {
      return Boolean(this.locate(path));
    } catch {
      return false;
    }
  }
}
