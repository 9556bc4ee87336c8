import { tmpdir } from "node:os";
import { join } from "node:path";
import { isUnder, realLocation } from "../../../lib/fs/path.ts";
import { checkoutsOf } from "../../../lib/git/checkout.ts";

const DEVICES = /^\/dev\/(?:null|zero|u?random|tty|std(?:in|out|err)|fd\/\d+)$/;

export function isDevice(path: string): boolean {
  return DEVICES.test(path);
}

/** Which paths may be used from inside a worktree. Its methods take absolute paths, with symlinks followed. */
export class WorktreePaths {
  readonly top: string;
  /** The repository's other checkouts and its git folder. */
  readonly #others: string[];
  readonly #temporary = [tmpdir(), "/tmp", "/var/tmp"].map(realLocation);

  constructor(top: string, common: string) {
    this.top = top;
    this.#others = [...checkoutsOf(common).filter((dir) => dir !== top), common, join(top, ".git")];
  }

  /** One checkout may lie inside another, and the innermost counts. */
  isInOtherCheckout(path: string): boolean {
    const ownDepth = isUnder(this.top, path) ? this.top.length : -1;
    return this.#others.some((dir) => isUnder(dir, path) && dir.length > ownDepth);
  }

  allows(path: string): boolean {
    if (this.isInOtherCheckout(path)) return false;
    return isDevice(path) || [this.top, ...this.#temporary].some((dir) => isUnder(dir, path));
  }

  /** For a recursive use such as `rm -r`, which must not reach another checkout below the folder. */
  allowsTree(path: string): boolean {
    return this.allows(path) && (isUnder(this.top, path) || !this.#others.some((dir) => isUnder(path, dir)));
  }
}
