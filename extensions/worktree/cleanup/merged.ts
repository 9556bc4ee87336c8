import { literal } from "../../../lib/changes/reader.ts";
import { commitOf, divergence, fieldsOf, type Git, mergeTrees } from "../git.ts";

/** How far back a squash is looked for, among the commits that touch the branch's files. */
const MAX_CANDIDATES = 30;
const MAX_PATHS = 50;

export interface Branch {
  name: string;
  tip: string;
}

/** The name of `target`, or else of its upstream, if that has all of `commit`'s work: by a merge, a rebase or a squash. */
export async function mergedInto(git: Git, commit: string, target: Branch): Promise<string | undefined> {
  if (commit === target.tip || (await hasWorkOf(git, commit, target.tip))) return target.name;
  const upstream = await differingUpstream(git, target);
  return upstream && (await hasWorkOf(git, commit, upstream.tip)) ? upstream.name : undefined;
}

/** A branch's upstream as it was last fetched, unless both are at the same commit. */
export async function differingUpstream(git: Git, branch: Branch): Promise<Branch | undefined> {
  const revision = `${branch.name}@{upstream}`;
  const tip = await commitOf(git, revision);
  return tip && tip !== branch.tip ? { name: await git("rev-parse", "--abbrev-ref", revision), tip } : undefined;
}

export async function hasWorkOf(git: Git, commit: string, tip: string): Promise<boolean> {
  if ((await divergence(git, commit, tip)).ahead === 0) return true;
  try {
    const base = await git("merge-base", commit, tip);
    const paths = fieldsOf(await git("diff-tree", "-r", "-z", "--name-only", base, commit));
    // Commits that cancel out would merge into anything without a trace, and are work all the same.
    if (paths.length === 0) return false;
    const touching = await git(
      "rev-list",
      "--reverse",
      `${base}..${tip}`,
      "--",
      ...paths.slice(0, MAX_PATHS).map(literal),
    );
    if (touching === "") return false;
    // Later changes to the same lines hide a squash at the tip, but not at the commit that made it.
    for (const candidate of new Set([tip, ...touching.split("\n").slice(0, MAX_CANDIDATES)])) {
      const { tree, conflicts } = await mergeTrees(git, candidate, commit);
      if (conflicts.length > 0) continue;
      if (tree === (await git("rev-parse", `${candidate}^{tree}`))) return true;
      // It would add something to the tip, so whatever the target once had of it was taken back.
      if (candidate === tip) return false;
    }
  } catch {
    // Unrelated histories, or a git that is too old to tell.
  }
  return false;
}
