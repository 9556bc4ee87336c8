import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { isUnder } from "../../../lib/fs/path.ts";
import { isRecursive, operandsOf } from "../../../lib/shell/arguments.ts";
import type { GitCall } from "../../../lib/shell/git-call.ts";
import type { Invocation } from "../../../lib/shell/invocations.ts";
import { pathsOf } from "../../../lib/shell/named-paths.ts";
import { literalWord } from "../../../lib/shell/script.ts";
import type { Places } from "./places.ts";

/** A command that destroys work of which there is no other copy. */
export interface Hazard {
  /** Its name in `guard.allow.commands`. Without one, an approval covers only the same script. */
  entry?: string;
  why: string;
}

export type Change = "tracked" | "untracked" | "ignored";
/** The kinds of uncommitted work in a checkout. */
export type ListChanges = (dir: string) => Promise<Change[]>;

interface GitHazard extends Hazard {
  entry: string;
  when(call: GitCall): boolean;
  /** It destroys nothing unless the checkout has one of these. */
  discards?(call: GitCall): Change[];
}

const UNCOMMITTED = "discards uncommitted changes";
const tracked = (): Change[] => ["tracked"];
const wholeTree = ({ operands }: GitCall): boolean => operands.some((path) => /^(?:\.\/?|:\/|\*)$/.test(path));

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
    when: (call) => wholeTree(call) && (!call.has("-S", "--staged") || call.has("-W", "--worktree")),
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

export async function hazardsOf(invocation: Invocation, places: Places, changes: ListChanges): Promise<Hazard[]> {
  const call = invocation.git;
  if (!call) return deletesWorkspace(invocation, places);
  const hazards: Hazard[] = [];
  for (const { entry, why, when, discards } of GIT_HAZARDS) {
    if (entry.split(" ")[1] !== call.subcommand || !when(call)) continue;
    const present =
      discards && call.dirs && (await Promise.all(call.dirs.filter((dir) => existsSync(dir)).map(changes)));
    if (!present || discards(call).some((kind) => present.flat().includes(kind)))
      hazards.push({ entry, why: `${why} (${entry})` });
  }
  return hazards;
}

function deletesWorkspace({ program, args, directories }: Invocation, { cwd, workspace, git }: Places): Hazard[] {
  const isRm = program === "rm" && isRecursive(args);
  const tests = args.filter(({ value }) => /^-(?!delete|(?:min)?depth|type|xdev|print)/.test(value));
  const isFind = program === "find" && args.some(({ value }) => value === "-delete") && tests.length === 0;
  if (!isRm && !isFind) return [];
  const here = literalWord(".");
  const start = args[0]?.value.startsWith("-") ? [here] : args.slice(0, 1);
  const targets = (isRm ? operandsOf(args) : start)
    .map((word) => (/^"?\$(?:PWD|\{PWD\}|\(pwd\))"?\/?\*?$/.test(word.text) ? here : word))
    .flatMap((word) => pathsOf(word, directories, cwd))
    .map((path) => (path.endsWith("/*") ? dirname(path) : path));
  const lost = [workspace, cwd, git?.common].find((kept) => kept && targets.some((target) => isUnder(target, kept)));
  if (!lost) return [];
  return [
    { why: directories?.length === 1 ? `deletes all of ${lost}` : `could delete all of ${lost}, if a cd goes wrong` },
  ];
}
