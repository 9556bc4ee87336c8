import { createHash } from "node:crypto";
import { basename, dirname } from "node:path";
import { findCheckout } from "./checkout.ts";
import { realLocation } from "./path.ts";

export interface Root {
  /** The working directory. */
  dir: string;
  /** Names the repository's state. All its worktrees share it; a folder outside git gets its own. */
  repo: string;
}

export function findRoot(dir: string): Root {
  const checkout = findCheckout(dir);
  const home = checkout?.git?.common ?? checkout?.top ?? realLocation(dir);
  const name = basename(basename(home) === ".git" ? dirname(home) : home).replace(/[^\p{L}\p{N}_-]+/gu, "-");
  const digest = createHash("sha256").update(home).digest("hex").slice(0, 10);
  return { dir, repo: `${[...name].slice(0, 40).join("")}-${digest}` };
}
