import { lstatSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { isUnder } from "../../../lib/fs/path.ts";
import { findCheckout } from "../../../lib/git/checkout.ts";
import { configChanged, type GitCall } from "../../../lib/shell/git-call.ts";
import { personalConfigs, valuesOf, withIncludes } from "./git-controls.ts";
import type { Places } from "./places.ts";

/** What a read-only git command prints in the workspace, or nothing if it fails. */
export type GitQuery = (args: string[]) => Promise<string>;

/** They write the config only to note which remote a branch follows. */
const SET_UPSTREAM = ["branch", "checkout", "switch", "worktree"];
const ONLY_READ = ["status", "log", "diff", "show", "add", "commit"];
const MAX_REVISIONS = 4;

/** The calls that act on the workspace's repository, and not on one that the script makes or finds elsewhere. */
export function workspaceCalls(calls: readonly GitCall[], { cwd, git }: Places): GitCall[] {
  const createsRepository = calls.some(({ subcommand }) => subcommand === "init" || subcommand === "clone");
  const isOwn = (dir: string): boolean => dir === cwd || (!createsRepository && commonDirOf(dir) === git?.common);
  return git ? calls.filter(({ dirs }) => dirs?.some(isOwn) ?? true) : [];
}

/** The config file that the calls may write for a branch's upstream, which is checked afterwards. */
export function upstreamConfig(own: GitCall[], { git }: Places): string | undefined {
  const tracks = own.some(({ subcommand, args, operands, has }) =>
    subcommand === "push"
      ? has("-u", "--set-upstream") || followsPushes(git)
      : SET_UPSTREAM.includes(subcommand) &&
        // A new branch with no starting point follows nothing, and neither do files.
        !(operands.length === 1 && /^-q?[bBc]$/.test(args.at(-2) ?? "") && subcommand !== "branch") &&
        !args.includes("--") &&
        (operands[0] || has("--unset-upstream")),
  );
  const config = git && tracks ? join(git.common, "config") : undefined;
  return config && lstatSync(config, { throwIfNoEntry: false })?.isFile() ? config : undefined;
}

function followsPushes(git: Places["git"]): boolean {
  const configs = withIncludes([...personalConfigs(), ...(git ? [join(git.common, "config")] : [])]);
  return configs.some((config) => valuesOf(config, "autoSetupRemote").length > 0);
}

/** The protected places that the calls may change in a way that cannot be foreseen. */
export function filesSwept(own: GitCall[], places: Places): string[] {
  const movesRefs = ({ subcommand }: GitCall): boolean =>
    !["status", "log", "diff", "show", "add"].includes(subcommand);
  // What a later call rewrites depends on what an earlier one has fetched or committed.
  const isUnforeseen = (call: GitCall, index: number): boolean =>
    ["pull", "clean"].includes(call.subcommand) || (listingsOf(call).length > 0 && own.slice(0, index).some(movesRefs));
  const updatesSubmodules = own.some(
    ({ subcommand, has }) => subcommand === "submodule" || has("--recurse-submodules"),
  );
  const ofSubmodules = (): string[] =>
    places.protected().flatMap(({ path, repository }) => (repository || path.includes("/modules/") ? path : []));
  return [...(own.some(isUnforeseen) ? inWorkingTree(places) : []), ...(updatesSubmodules ? ofSubmodules() : [])];
}

/** The protected places of repositories below the workspace that the calls may change, as a checkout does. */
export function filesOfOthers(calls: readonly GitCall[], places: Places): string[] {
  const dirs = calls.flatMap(({ subcommand, dirs = [] }) => (ONLY_READ.includes(subcommand) ? [] : dirs));
  if (dirs.length === 0) return [];
  return places
    .protected()
    .flatMap(({ path, repository }) =>
      repository && dirs.some((dir) => isUnder(dirname(repository), dir)) ? path : [],
    );
}

function inWorkingTree(places: Places): string[] {
  const { workspace } = places;
  return places
    .protected()
    .map(({ path }) => path)
    .filter((path) => path !== workspace && isUnder(workspace, path) && !isUnder(join(workspace, ".git"), path));
}

/** The protected git files that the calls are meant to change. */
export function gitFilesWritten(calls: readonly GitCall[], own: GitCall[], places: Places): string[] {
  const { common = "" } = places.git ?? {};
  const setsConfig = (call: GitCall): boolean =>
    configChanged(call) === "local" && ![...SET_UPSTREAM, "push"].includes(call.subcommand);
  const dropsWorktree = ({ subcommand, operands: [first = ""] }: GitCall): boolean =>
    subcommand === "worktree" && ["remove", "prune", "move", "repair"].includes(first);
  const worktreeFiles = (): string[] =>
    places.protected().flatMap(({ path }) => (isUnder(join(common, "worktrees"), path) ? path : []));
  return [
    ...(own.some(setsConfig) ? [join(common, "config")] : []),
    ...(calls.some((call) => configChanged(call) === "global") ? [join(homedir(), ".gitconfig")] : []),
    ...(own.some(dropsWorktree) ? worktreeFiles() : []),
  ];
}

/**
 * The protected files of the working tree that the calls would rewrite, such as a committed `.pi/settings.json`. If
 * they stayed read-only, git would stop halfway.
 */
export async function filesCheckedOut(own: GitCall[], places: Places, query: GitQuery): Promise<string[]> {
  if (!own.some((call) => listingsOf(call).length > 0)) return [];
  const { workspace } = places;
  const inTree = inWorkingTree(places);
  const listings = own.flatMap((call) => {
    const paths = inTree.filter((path) => mayChange(call, path, places.cwd)).map((path) => relative(workspace, path));
    return paths.length > 0 ? listingsOf(call).map((args) => [...args, "--", ...paths]) : [];
  });
  const listed = await Promise.all(listings.map(query));
  return listed.flatMap((names) => names.split("\0").filter(Boolean)).map((name) => join(workspace, name));
}

/** The git commands that list what a call changes in the working tree. Given a false revision, one just fails. */
function listingsOf({ subcommand, args, operands, has }: GitCall): string[][] {
  const diff = (...range: string[]): string[] => ["diff", "--name-only", "-z", "--no-renames", ...range];
  const dashes = args.indexOf("--");
  const revisions = (dashes < 0 ? args : args.slice(0, dashes))
    .map((value) => (value === "-" ? "@{-1}" : value.replace(/^--source=/, "")))
    .filter((value) => /^[^-]/.test(value))
    .slice(0, MAX_REVISIONS);
  const moves = revisions.map((revision) => diff("HEAD", revision));
  const edited = diff("HEAD");
  const untracked = ["ls-files", "-z", "--others", "--exclude-standard"];
  if (has("--abort")) return [edited, diff("HEAD", "ORIG_HEAD")];
  switch (subcommand) {
    case "checkout":
    case "switch": {
      const discards = has("-f") || has("--force", "--discard-changes") || dashes >= 0 || operands.some(isPath);
      const guessed = revisions.slice(0, 1).map((name) => diff("HEAD", `origin/${name}`));
      return [...moves, ...guessed, ...(discards ? [edited] : [])];
    }
    case "restore":
      return has("-S", "--staged") && !has("-W", "--worktree") ? [] : [...moves, edited];
    case "reset":
      return has("--hard", "--keep", "--merge") ? [...moves, edited] : [];
    case "rebase":
      return revisions.length > 0 ? moves : [diff("HEAD", has("--continue", "--skip") ? "ORIG_HEAD" : "@{u}")];
    case "merge":
      return (revisions.length > 0 ? revisions : ["@{u}"]).map((revision) => diff(`HEAD...${revision}`));
    case "pull":
      return [diff(`HEAD...${revisions.length === 2 ? revisions.join("/") : "@{u}"}`)];
    case "cherry-pick":
    case "revert":
      return revisions.map((revision) => (revision.includes("..") ? diff(revision) : diff(`${revision}^`, revision)));
    case "stash": {
      const [action = "", stash = "stash"] = operands;
      if (["list", "show", "drop", "clear", "create", "store"].includes(action)) return [];
      if (action !== "pop" && action !== "apply")
        return has("-u", "--include-untracked") ? [edited, untracked] : [edited];
      return [diff(`${stash}^`, stash), ["ls-tree", "-r", "-z", "--name-only", `${stash}^3`]];
    }
    default:
      return [];
  }
}

/** A call that names paths changes no others. */
function mayChange({ subcommand, args, operands, dirs }: GitCall, place: string, cwd: string): boolean {
  const dashes = args.indexOf("--");
  const after = dashes < 0 ? operands.filter(isPath) : args.slice(dashes + 1);
  const named = subcommand === "restore" ? operands : after;
  const paths = named.map((path) => resolve(dirs?.[0] ?? cwd, path.replace(/^:.*/, "/")));
  return named.length === 0 || paths.some((path) => isUnder(path, place) || isUnder(place, path));
}

/** No revision begins with a dot. */
function isPath(operand: string): boolean {
  return operand.startsWith(".");
}

function commonDirOf(dir: string): string | undefined {
  try {
    return findCheckout(dir)?.git?.common;
  } catch {
    // Git cannot use it either.
    return undefined;
  }
}
