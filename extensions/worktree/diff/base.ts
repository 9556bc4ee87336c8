import { mergeHeads } from "../../../lib/git/refs.ts";
import { Problem } from "../../../lib/input/problem.ts";
import { commitOf, hostGit } from "../git.ts";
import { quoted, type Repository, targetOf } from "../repository.ts";

/** What a review compares its checkout with. */
export interface Base {
  /** As the person reads it. Reviews of one checkout with different labels are different reviews. */
  label: string;
  /** A ref, which is followed, or a commit's id. Absent before the first commit. */
  revision: string | undefined;
  /** The person named it. */
  isGiven?: boolean;
}

/** By default a worktree is compared with the branch that it is meant for, and any other checkout with its last commit. */
export async function baseOf(repository: Repository, dir: string, given: string | undefined): Promise<Base> {
  const tree = repository.trees.find((each) => each.dir === dir);
  const { head, branch } = tree ?? repository.main ?? {};
  const git = hostGit(dir);
  if (given) {
    const commit = await commitOf(git, given);
    if (!commit) throw new Problem(404, `There is no branch, tag or commit ${quoted(given)} to compare with.`);
    const ref = await git("rev-parse", "--symbolic-full-name", given);
    return {
      label: given,
      revision: ref.startsWith("refs/") && ref !== `refs/heads/${branch}` ? ref : commit,
      isGiven: true,
    };
  }
  const target = tree && (await targetOf(repository, tree));
  // A commit's id rather than HEAD, so that what the agent commits stays in view.
  return target ? { label: target.name, revision: `refs/heads/${target.name}` } : { label: "HEAD", revision: head };
}

/**
 * Where the checkout parted from its base, so that the base's own later commits are not shown in reverse. A merge under way
 * counts as made, since its files are in the working tree.
 */
export async function forkPoint(dir: string, { revision }: Base): Promise<string | undefined> {
  if (!revision) return undefined;
  const git = hostGit(dir);
  return git("merge-base", revision, "HEAD", ...mergeHeads(dir)).catch(() =>
    git("rev-parse", "--verify", `${revision}^{commit}`),
  );
}
