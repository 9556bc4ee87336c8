import { existsSync } from "node:fs";
import { type SimpleGit, type SimpleGitOptions, simpleGit } from "simple-git";
import type { Offers } from "../hub/offers.ts";
import { findCheckout } from "./checkout.ts";
import { allowing } from "./environment.ts";

/** simple-git would take a failure that prints no error for a success. */
export const everyFailure: SimpleGitOptions["errors"] = (error, { exitCode, stdErr, stdOut }) =>
  exitCode === 0
    ? undefined
    : (error ?? Buffer.concat([...stdErr, ...stdOut, Buffer.from(`git exited with ${exitCode}`)]));

/**
 * Runs git in `dir`, inside the sandbox where there is one: a confined command can leave a repository whose filters the
 * next `git status` would run. It can write only `writable`, and takes no lock that it could do without. With
 * nothing writable, filters may still write in git's folder, and what they write is discarded.
 */
export async function withGit<Result>(
  offers: Offers,
  dir: string,
  work: (git: SimpleGit) => Promise<Result>,
  writable: string[] = [],
  abort?: AbortSignal,
): Promise<Result> {
  if (!existsSync(dir)) throw new Error(`The folder ${dir} is gone.`);
  const launcher = await offers.sandbox?.launcher("git", writable, findCheckout(dir)?.git?.common);
  try {
    return await work(
      simpleGit({
        baseDir: dir,
        abort,
        binary: [launcher?.path ?? "git", "--no-optional-locks"],
        ...allowing(["core.fsmonitor"], ["GIT_INDEX_FILE"]),
        errors: everyFailure,
      }),
    );
  } finally {
    await launcher?.release();
  }
}
