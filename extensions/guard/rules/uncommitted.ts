import { join } from "node:path";
import { findCheckout } from "../../../lib/git/checkout.ts";

/** One entry of `git status`. */
export interface Uncommitted {
  kind: "tracked" | "untracked" | "ignored";
  path: string;
  /** The index holds a version that neither a commit nor the file has. */
  isStagedApart?: boolean;
}

/** The uncommitted work in the checkout at `dir`, or in those of its paths that `pathspecs` match. */
export type ListUncommitted = (dir: string, pathspecs: string[]) => Promise<Uncommitted[]>;

const KINDS = ["tracked", "untracked", "ignored"] as const;
const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--ignored", "--untracked-files=normal", "--"];

export function uncommittedBy(git: (dir: string, args: string[]) => Promise<string>): ListUncommitted {
  return async (dir, pathspecs) => {
    try {
      const top = findCheckout(dir)?.top ?? dir;
      const entries = (await git(dir, [...STATUS, ...pathspecs])).split("\0").filter(Boolean);
      return entries.map((entry) => ({
        kind: entry.startsWith("??") ? "untracked" : entry.startsWith("!!") ? "ignored" : "tracked",
        path: join(top, entry.slice(3).replace(/\/$/, "")),
        isStagedApart: /^[MA][MD]/.test(entry),
      }));
    } catch {
      // Where git cannot tell, there may be anything.
      return KINDS.map((kind) => ({ kind, path: dir, isStagedApart: true }));
    }
  };
}
