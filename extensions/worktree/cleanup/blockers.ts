import { existsSync, lstatSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { type GitReader, gitReader } from "../../../lib/changes/reader.ts";
import { readStatus } from "../../../lib/changes/status.ts";
import { gitFileTarget } from "../../../lib/git/checkout.ts";
import { operationIn } from "../../../lib/git/refs.ts";
import type { Offers } from "../../../lib/hub/offers.ts";
import { count, messageOf } from "../../../lib/text/format.ts";
import { fieldsOf } from "../git.ts";
import { othersIn } from "../linked.ts";
import type { Position } from "../position.ts";
import { type Repository, some, type Tree, targetOf, typed } from "../repository.ts";
import { uniqueIgnoredFiles } from "./ignored.ts";
import { mergedInto } from "./merged.ts";

const MAX_HIDDEN = 500;

/** One reason to keep a worktree. */
export interface Blocker {
  what: string;
  /** How to get at it, or to be rid of it. */
  how: string;
}

interface RemovalCheck {
  blockers: Blocker[];
  /** Its target has all of its commits' work. */
  merged: boolean;
  /** The ignored files and folders, also of its submodules. */
  ignored: string[];
}

interface RemovalOptions {
  /** How many files a blocker names. */
  shown?: number;
  /** The branch goes too, merged or not. */
  dropsBranch?: boolean;
}

interface Look {
  position: Position;
  repository: Repository;
  tree: Tree;
  /** How many files a blocker names. */
  shown: number;
  /** Gathers `RemovalCheck.ignored`. */
  allIgnored: string[];
}

/** Everything that removing the worktree would discard. A failure to find out is a reason to keep it too. */
export async function checkRemoval(
  position: Position,
  repository: Repository,
  tree: Tree,
  { shown = 3, dropsBranch = false }: RemovalOptions = {},
): Promise<RemovalCheck> {
  const allIgnored: string[] = [];
  const blockers: Blocker[] = [];
  let merged = false;
  try {
    blockers.push(...inUse(tree));
    const target = await targetOf(repository, tree);
    merged = Boolean(target && tree.head && (await mergedInto(repository.git, tree.head, target)));
    // Without its folder there is nothing to go back to, so a branch that stays is enough.
    const isSafe = merged || (tree.missing && !dropsBranch);
    blockers.push(...(await commits(position, repository, tree, isSafe)));
    if (tree.missing) blockers.push(...(await missingFolderBlockers(repository, tree)));
    else
      blockers.push(
        ...(await files({ position, repository, tree, shown, allIgnored }, "")),
        ...(await submoduleBlockers(position.extension.offers, repository, tree)),
      );
  } catch (error) {
    blockers.push({ what: `what git cannot tell (${messageOf(error)})`, how: `Look at ${tree.dir} yourself.` });
  }
  return { blockers, merged, ignored: allIgnored };
}

function inUse(tree: Tree): Blocker[] {
  const operation = operationIn(tree.admin);
  const others = othersIn(tree);
  return [
    others.length > 0 && { what: `another Pi at work: ${some(others)}`, how: "Let it finish, or end it." },
    tree.locked && { what: "a lock", how: `git worktree unlock ${typed(tree.dir)} lifts it.` },
    operation && { what: `a ${operation} under way`, how: "Finish or abort it there." },
    !operation &&
      !tree.branch && {
        what: `a detached HEAD at ${tree.head?.slice(0, 8)}`,
        how: `git -C ${typed(tree.dir)} switch -c <branch> gives it a name.`,
      },
  ].filter((each) => typeof each === "object");
}

/** With `isSafe`, the commits of its branch do not count. */
async function commits({ command }: Position, { git }: Repository, tree: Tree, isSafe: boolean): Promise<Blocker[]> {
  if (!tree.branch) return [];
  const elsewhere = [`--exclude=refs/heads/${tree.branch}`, "--glob=refs/heads", "--tags", "--remotes"];
  const own = [...(isSafe || !tree.head ? [] : [tree.head]), "--glob=refs/worktree"];
  const unique = Number(await git(`--git-dir=${tree.admin}`, "rev-list", "--count", ...own, "--not", ...elsewhere));
  if (unique === 0) return [];
  const how = `${command.name} merge ${typed(tree.name)} takes ${unique === 1 ? "it" : "them"}, or push the branch ${tree.branch}.`;
  return [{ what: `${count(unique, "commit")} that no other branch has`, how }];
}

/** `within` is a submodule's path, with its closing slash. */
async function files(look: Look, within: string): Promise<Blocker[]> {
  const { position, repository, tree, shown, allIgnored } = look;
  const { command } = position;
  const { offers, config } = position.extension;
  const git = gitReader(offers, join(tree.dir, within));
  const status = await readStatus(git, true);
  if (!status) throw new Error(`${git.dir} is no checkout`);
  for (const path of status.ignored) allIgnored.push(within + path);
  const index = fieldsOf(await readAll(git, "ls-files", "-z", "--stage", "-v")).map((entry) => {
    const [, flag = "", mode, id, path = ""] = /^(.) (\d+) (\w+) \d\t(.*)$/s.exec(entry) ?? [];
    return { flag, mode, id, path };
  });
  const submodules = index.filter(({ mode, path }) => mode === "160000" && existsSync(join(git.dir, path, ".git")));
  const named = (paths: string[]): string =>
    some(
      paths.map((path) => within + path),
      shown,
    );
  const listed = (paths: string[], noun: string, how: string): Blocker[] =>
    paths.length > 0 ? [{ what: `${count(paths.length, noun)}: ${named(paths)}`, how }] : [];
  const commit = within
    ? `Commit or discard that in ${git.dir}`
    : `Commit that, take it along with ${command.name} merge ${typed(tree.name)}, or discard it there.`;
  const changes = (isUntracked: boolean): string[] =>
    status.changes.filter(({ kind }) => (kind === "untracked") === isUntracked).map(({ path }) => path);

  // Git status does not look at a file that is marked assume-unchanged or skip-worktree.
  const marked = index.filter(({ flag, path }) => flag !== "H" && flag !== "M" && isFile(join(git.dir, path)));
  if (marked.length > MAX_HIDDEN) throw new Error(`${count(marked.length, "file")} are hidden from git status`);
  const ids = marked.length > 0 ? await readAll(git, "hash-object", "--", ...marked.map(({ path }) => path)) : "";
  const hidden = marked.filter(({ id }, at) => id !== ids.split("\n")[at]).map(({ path }) => path);

  const known = {
    digests: within ? {} : (tree.made?.ignored ?? {}),
    main: repository.main && join(repository.main.dir, within),
  };
  const ignored = await uniqueIgnoredFiles(git.dir, status.ignored, known, await config.settings());
  const blockers = [
    ...listed(changes(false), within ? "changed submodule file" : "modified or staged file", commit),
    ...listed(changes(true), within ? "untracked submodule file" : "untracked file", commit),
    ...listed(hidden, "edited file that git is told to skip", `Copy or restore that in ${git.dir}.`),
    ...listed(
      ignored,
      "new or edited ignored file",
      `Copy or delete that in ${git.dir}, or name it in worktree.disposable.`,
    ),
  ];
  for (const { path } of submodules) {
    if (isFile(join(git.dir, path, ".git"))) blockers.push(...(await files(look, `${within}${path}/`)));
    else blockers.push({ what: `a repository of its own in ${named([path])}`, how: "Move it out, or delete it." });
  }
  return blockers;
}

/** A worktree's submodules have repositories of their own, which go with it. */
export async function submoduleBlockers(offers: Offers, { common }: Repository, tree: Tree): Promise<Blocker[]> {
  const git = gitReader(offers, tree.dir);
  const blockers: Blocker[] = [];
  for (const module of modulesOf(tree)) {
    const inRepository = (dir: string, ...args: string[]): Promise<string> =>
      readAll(git, `--git-dir=${join(dir, module)}`, `--work-tree=${tree.dir}`, ...args);
    const unpushed = (await inRepository(tree.admin, "rev-list", "--all", "--not", "--remotes"))
      .split("\n")
      .filter(Boolean);
    if (unpushed.length === 0) continue;
    const isKnown = await inRepository(common, "rev-list", "--no-walk", ...unpushed.slice(0, MAX_HIDDEN)).catch(
      () => "",
    );
    if (isKnown && unpushed.length <= MAX_HIDDEN) continue;
    const name = module.replace(/(?<=^|\/)modules\//g, "");
    blockers.push({ what: `commits or stashes that only its submodule ${name} has`, how: "Push them from there." });
  }
  return blockers;
}

export function modulesOf({ admin }: Tree): string[] {
  return globSync("modules/**/HEAD", { cwd: admin, dot: true, ignore: ["**/{objects,logs,refs}/**"] }).map(dirname);
}

/** What git still has of a worktree whose folder is gone. */
async function missingFolderBlockers({ git }: Repository, tree: Tree): Promise<Blocker[]> {
  if (existsSync(tree.dir)) throw new Error("its folder is there, but no longer leads to this repository");
  const moved = renamedTo(tree);
  if (moved)
    return [{ what: `files that were moved to ${moved}`, how: `git worktree repair ${typed(moved)} mends that.` }];
  const staged = fieldsOf(await git(`--git-dir=${tree.admin}`, "diff-index", "--cached", "--name-only", "-z", "HEAD"));
  const remains = [
    staged.length > 0 && `staged changes to ${some(staged)}`,
    modulesOf(tree).length > 0 && "its submodules",
  ];
  const how = `git --git-dir=${typed(tree.admin)} still reads that; git worktree prune discards it.`;
  return remains.filter((what) => what !== false).map((what) => ({ what, how }));
}

/** The folder beside a missing worktree's place that holds it now. */
export function renamedTo({ dir, admin }: Tree): string | undefined {
  const beside = existsSync(dirname(dir)) ? readdirSync(dirname(dir)) : [];
  return beside.map((name) => join(dirname(dir), name)).find((other) => gitFileTarget(other) === admin);
}

async function readAll(git: GitReader, ...args: string[]): Promise<string> {
  const { text, cut } = await git.read(args);
  if (cut) throw new Error(`git ${args[0]} printed too much`);
  return text;
}

function isFile(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}
