import { createHash } from "node:crypto";
import { basename, dirname, resolve } from "node:path";
import { type SimpleGit, simpleGit } from "simple-git";
import type { Hub } from "./hub/hub.ts";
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

/**
 * Runs git in `dir`, inside the sandbox where there is one: a confined command can leave a repository whose filters the
 * next `git status` would run. It can write only `writable`, and takes no lock that it could do without.
 */
export async function withGit<Result>(
  hub: Hub,
  dir: string,
  work: (git: SimpleGit) => Promise<Result>,
  writable: string[] = [],
  abort?: AbortSignal,
): Promise<Result> {
  const launcher = await hub.offers.sandbox?.launcher("git", writable);
  try {
    return await work(
      simpleGit({
        baseDir: dir,
        binary: [launcher?.path ?? "git", "--no-optional-locks"],
        unsafe: { allowUnsafeCustomBinary: true },
        allowConfig: ["core.fsmonitor"],
        abort,
        // simple-git would take a failure that prints no error for a success.
        errors: (error, { exitCode, stdErr, stdOut }) =>
          exitCode === 0
            ? undefined
            : (error ?? Buffer.concat([...stdErr, ...stdOut, Buffer.from(`git exited with ${exitCode}`)])),
      }),
    );
  } finally {
    await launcher?.release();
  }
}

async function commonDir(dir: string): Promise<string | undefined> {
  try {
    return resolve(dir, await simpleGit(dir).revparse("--git-common-dir"));
  } catch {
    // No repository here, or no git at all.
    return undefined;
  }
}
