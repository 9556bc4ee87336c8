import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { readLoosely } from "../../../lib/fs/text-file.ts";
import { sanitizeLine } from "../../../lib/text/format.ts";
import { type Repository, typed } from "../repository.ts";
import { addressIn } from "./forge.ts";
import { baseDirOf, complaintOf, run, runGit } from "./run.ts";

/** Only this one branch, whatever the config would add. */
const NOTHING_ELSE = ["--no-verify", "--no-follow-tags", "--recurse-submodules=no"];

/** Pushes `commit` to the remote's `branch`, never by force. Returns the address that the remote printed, if any. */
export async function push(
  repository: Repository,
  remote: string,
  branch: string,
  commit: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const home = baseDirOf(repository);
  // Git LFS uploads from its pre-push hook, and no hook runs.
  if (await usesLfs(repository, commit)) {
    const upload = await runGit(home, ["lfs", "push", "--", remote, commit], { signal });
    const stderr = upload.stderr + upload.stdout;
    if (!upload.ok) throw new Error(`its Git LFS files could not be uploaded: ${complaintOf({ stderr })}`);
  }
  const refspec = `${commit}:refs/heads/${branch}`;
  const result = await runGit(home, ["push", "--porcelain", ...NOTHING_ELSE, "--", remote, refspec], { signal });
  const rejection = /^!\t.*\t(.*)/m.exec(result.stdout)?.[1];
  if (rejection?.startsWith("[rejected]")) throw new Error(hasOthersCommits(remote, branch));
  if (!result.ok)
    throw new Error(`${remote} did not take it: ${sanitizeLine(`${rejection ?? ""} ${complaintOf(result)}`)}`);

  const { git } = repository;
  if (!(await git("config", "--default=", "--get", `branch.${branch}.merge`))) {
    // A clone of a single branch tracks no other.
    await git("branch", `--set-upstream-to=refs/remotes/${remote}/${branch}`, "--", branch).catch(() => {});
  }
  const said = result.stderr.match(/^remote:.*/gm) ?? [];
  return addressIn(said.filter((line) => /https?:\S*(?:pull|merge|compare|review|\/\+\/)/i.test(line)).join("\n"));
}

export function hasOthersCommits(remote: string, branch: string): string {
  return `${branch} on ${remote} has commits that this one lacks, and the pack never forces a push. In the worktree, run git pull ${typed(remote)} ${typed(branch)}, or ask the agent to.`;
}

export async function usesLfs({ git }: Repository, commit: string): Promise<boolean> {
  return (await git("grep", "-l", "-F", "filter=lfs", commit, "--", ":(glob)**/.gitattributes").catch(() => "")) !== "";
}

/** Whether the person's own push would run a hook that does more than upload to Git LFS. */
export async function hasPrePushHook(repository: Repository): Promise<boolean> {
  const home = baseDirOf(repository);
  const { stdout } = await run("git", ["rev-parse", "--git-path", "hooks"], home);
  const hook = join(resolve(home, stdout.trim()), "pre-push");
  if (!existsSync(hook)) return false;
  return readLoosely(hook, 1024 * 1024)
    .split("\n")
    .some((line) => !/^\s*(?:#|$)|git[- ]lfs/.test(line));
}
