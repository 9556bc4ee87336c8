import { tmpdir } from "node:os";
import { join } from "node:path";
import { isUnder, realLocation } from "../../../lib/fs/path.ts";
import { checkoutsOf } from "../../../lib/git/checkout.ts";

const DEVICES = /^\/dev\/(?:null|zero|u?random|tty|std(?:in|out|err)|fd\/\d+)$/;

export function isDevice(path: string): boolean {
  return DEVICES.test(path);
}

/** Which places belong to the worktree. Every path given to it is absolute, with symlinks followed. */
export class Bounds {
  readonly top: string;
  /** The repository's other checkouts and its git folder. */
  readonly others: string[];
  readonly #temporary = [tmpdir(), "/tmp", "/var/tmp"].map(realLocation);

  constructor(top: string, common: string) {
    this.top = top;
    this.others = [...checkoutsOf(common).filter((dir) => dir !== top), common, join(top, ".git")];
  }

  /** Whether another checkout holds it. One checkout may lie inside another, and the innermost counts. */
  isOthers(path: string): boolean {
    const ownDepth = isUnder(this.top, path) ? this.top.length : -1;
    return this.others.some((dir) => isUnder(dir, path) && dir.length > ownDepth);
  }

  holds(path: string): boolean {
    if (this.isOthers(path)) return false;
    return isDevice(path) || [this.top, ...this.#temporary].some((dir) => isUnder(dir, path));
  }

  /** The same for a folder that is taken with all that it holds, such as the one that holds every checkout. */
  holdsAll(path: string): boolean {
    return this.holds(path) && (isUnder(this.top, path) || !this.others.some((dir) => isUnder(path, dir)));
  }
}
