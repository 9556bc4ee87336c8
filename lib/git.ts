import { createHash } from "node:crypto";
import { basename, dirname, resolve } from "node:path";
import { simpleGit } from "simple-git";
import { realLocation } from "./path.ts";

export interface Root {
  /** The working directory. */
  dir: string;
  /** Names the repository's state. All its worktrees share it; a folder outside git gets its own. */
  repo: string;
}

export async function findRoot(dir: string): Promise<Root> {
  const home = realLocation((await commonDir(dir)) ?? dir);
  const name = basename(basename(home) === ".git" ? dirname(home) : home).replace(/[^\p{L}\p{N}_-]+/gu, "-");
  const digest = createHash("sha256").update(home).digest("hex").slice(0, 10);
  return { dir, repo: `${[...name].slice(0, 40).join("")}-${digest}` };
}

async function commonDir(dir: string): Promise<string | undefined> {
  try {
    return resolve(dir, await simpleGit(dir).revparse("--git-common-dir"));
  } catch {
    // No repository here, or no git at all.
    return undefined;
  }
}
