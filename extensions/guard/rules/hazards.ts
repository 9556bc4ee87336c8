import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isUnder } from "../../../lib/fs/path.ts";
import type { Offers } from "../../../lib/hub/offers.ts";
import type { AnalyzedScript } from "../../../lib/shell/analysis.ts";
import type { GitCall } from "../../../lib/shell/git-call.ts";
import type { Invocation } from "../../../lib/shell/invocations.ts";
import { pathsOf } from "../../../lib/shell/named-paths.ts";
import { deletedWhole, destroyedBy } from "./destroyed.ts";
import { describeLoss } from "./finding.ts";
import type { GitQuery } from "./git-writes.ts";
import type { Places } from "./places.ts";
import { isOthers, NEWEST, stashDroppedBy, stashMadeBy } from "./stashes.ts";
import type { ListUncommitted, Uncommitted } from "./uncommitted.ts";

/** A command that destroys work of which there is no other copy. */
export interface Hazard {
  /** Its name in `guard.allow.commands`. Without one, an approval covers only the same script. */
  entry?: string;
  why: string;
}

export interface HazardEnvironment {
  uncommitted: ListUncommitted;
  git: GitQuery;
  /** Where there are checkpoints, only what they leave out is at stake. */
  checkpoints: Offers["rewind"];
}

interface GitHazard extends Hazard {
  entry: string;
  when(call: GitCall): boolean;
  /** It destroys nothing unless the checkout has one of these. */
  discards?(call: GitCall): Uncommitted["kind"][];
}

const UNCOMMITTED = "discards uncommitted changes";
const tracked = (): Uncommitted["kind"][] => ["tracked"];
const wholeTree = ({ operands }: GitCall): boolean => operands.some((path) => /^(?:\.\/?|:\/|\*)$/.test(path));
const restoresFiles = ({ has }: GitCall): boolean => !has("-S", "--staged") || has("-W", "--worktree");

const GIT_HAZARDS: readonly GitHazard[] = [
  {
    entry: "git push --force",
    why: "overwrites history on the remote",
    when: ({ has, operands }) =>
      has("-f", "--force", "--force-with-lease", "--mirror") || operands.some((ref) => ref.startsWith("+")),
  },
  {
    entry: "git push --delete",
    why: "deletes a branch on the remote",
    when: ({ has, operands }) => has("-d", "--delete", "--prune") || operands.some((ref) => /^:./.test(ref)),
  },
  { entry: "git reset --hard", why: UNCOMMITTED, when: ({ has }) => has("--hard"), discards: tracked },
  { entry: "git checkout --force", why: UNCOMMITTED, when: ({ has }) => has("-f", "--force"), discards: tracked },
  { entry: "git checkout .", why: UNCOMMITTED, when: wholeTree, discards: tracked },
  {
    entry: "git switch --force",
    why: UNCOMMITTED,
    when: ({ has }) => has("-f", "--force", "--discard-changes"),
    discards: tracked,
  },
  {
    entry: "git restore .",
    why: UNCOMMITTED,
    when: (call) => wholeTree(call) && restoresFiles(call),
    discards: tracked,
  },
  {
    entry: "git clean",
    why: "deletes files that git does not hold",
    when: ({ has }) => !has("-n", "--dry-run"),
    discards: ({ has }) => (has("-x", "-X") ? ["untracked", "ignored"] : ["untracked"]),
  },
  { entry: "git stash clear", why: "discards every stash", when: ({ operands }) => operands[0] === "clear" },
];

export async function hazardsOf(script: AnalyzedScript, places: Places, env: HazardEnvironment): Promise<Hazard[]> {
  const { invocations, gitCalls } = script;
  const { checkpoints } = env;
  const hazards: Hazard[] = [];
  for (const call of gitCalls) hazards.push(...(await listedHazards(call, places, env)));
  if (!checkpoints) return [...hazards, ...invocations.flatMap((each) => deletesWorkspace(each, places))];

  const paths = destroyedBy(script, places);
  for (const [at, call] of gitCalls.entries()) {
    const stash = stashDroppedBy(call);
    const maker = stash === NEWEST ? stashMadeBy(gitCalls.slice(0, at)) : undefined;
    // With nothing to stash, it is an older one that goes.
    const stashed = maker ? await workAt(maker.call, maker.kinds, [], env) : [];
    paths.push(...[...stashed, ...(await restoredByName(call, env))].map(({ path }) => path));
    if (stash !== undefined && stashed.length === 0 && (await isOthers(stash, env.git, checkpoints.hasStash)))
      hazards.push({ entry: "git stash drop", why: "drops a stash that /rewind cannot bring back (git stash drop)" });
  }
  const lost = paths.length > 0 ? await checkpoints.uncovered(paths) : [];
  return lost.length > 0 ? [...hazards, { why: describeLoss(lost, places) }] : hazards;
}

async function listedHazards(call: GitCall, places: Places, env: HazardEnvironment): Promise<Hazard[]> {
  const { subcommand, dirs, operands, has } = call;
  const hazards: Hazard[] = [];
  for (const { entry, why, when, discards } of GIT_HAZARDS) {
    if (entry.split(" ")[1] !== subcommand || !when(call)) continue;
    const isNarrowed = subcommand === "clean" && !has("-e", "--exclude") && existing(call).length === operands.length;
    const pathspecs = isNarrowed ? operands : [];
    const work = discards && dirs && (await workAt(call, discards(call), pathspecs, env));
    if (work?.length === 0) continue;
    const resetsIndex = subcommand === "reset" || has("-f", "--force", "--discard-changes", "-S", "--staged");
    const staged = work?.filter(({ isStagedApart }) => isStagedApart && resetsIndex) ?? [];
    const lost = work && (await env.checkpoints?.uncovered(work.map(({ path }) => path)));
    lost?.push(...staged.map(({ path }) => ({ path, why: "the version that is staged" })));
    if (!lost) hazards.push({ entry, why: `${why} (${entry})` });
    else if (lost.length > 0) hazards.push({ entry, why: describeLoss(lost, places) });
  }
  return hazards;
}

function existing({ operands, dirs = [] }: GitCall): string[] {
  return operands.filter((name) => name && dirs.some((dir) => existsSync(resolve(dir, name))));
}

async function workAt(
  { dirs = [] }: GitCall,
  kinds: Uncommitted["kind"][],
  pathspecs: string[],
  { uncommitted }: HazardEnvironment,
): Promise<Uncommitted[]> {
  const all = await Promise.all(dirs.filter((dir) => existsSync(dir)).map((dir) => uncommitted(dir, pathspecs)));
  return all.flat().filter(({ kind }) => kinds.includes(kind));
}

/** What `git restore <path>` and its like discard. */
async function restoredByName(call: GitCall, env: HazardEnvironment): Promise<Uncommitted[]> {
  const { subcommand, has } = call;
  const discards = { checkout: true, restore: restoresFiles(call), rm: has("-f", "--force") && !has("--cached") };
  const named = existing(call);
  const isDue = new Map(Object.entries(discards)).get(subcommand) && named.length > 0 && !wholeTree(call);
  return isDue ? workAt(call, tracked(), named, env) : [];
}

function deletesWorkspace(invocation: Invocation, { cwd, workspace, git }: Places): Hazard[] {
  const { directories } = invocation;
  const targets = deletedWhole(invocation)
    .flatMap((word) => pathsOf(word, directories, cwd))
    .map((path) => (path.endsWith("/*") ? dirname(path) : path));
  const lost = [workspace, cwd, git?.common].find((kept) => kept && targets.some((target) => isUnder(target, kept)));
  if (!lost) return [];
  return [
    { why: directories?.length === 1 ? `deletes all of ${lost}` : `could delete all of ${lost}, if a cd goes wrong` },
  ];
}
