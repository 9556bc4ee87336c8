import { existsSync, lstatSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isUnder, realLocation } from "../fs/path.ts";
import { readLoosely } from "../fs/text-file.ts";

const MAX_POINTER_BYTES = 8192;
const MAX_CONFIG_BYTES = 1024 * 1024;

export interface Checkout {
  /** The top of the working tree. */
  top: string;
  /** Where git keeps this tree's HEAD and index, and what all worktrees share. Absent if `.git` does not lead to a repository that owns it. */
  git?: { dir: string; common: string };
}

/**
 * The checkout that holds `dir`. Git is not asked: it believes any `.git` file, and a confined command can write one to
 * claim a repository that lies elsewhere.
 */
export function findCheckout(dir: string): Checkout | undefined {
  for (let top = realLocation(dir); ; top = dirname(top)) {
    const dotGit = join(top, ".git");
    const kind = statSync(dotGit, { throwIfNoEntry: false });
    if (kind?.isFile()) return { top, git: follow(dotGit) };
    if (kind && existsSync(join(dotGit, "HEAD"))) {
      return { top, git: realLocation(dotGit) === dotGit ? { dir: dotGit, common: dotGit } : undefined };
    }
    if (top === dirname(top)) return undefined;
  }
}

/** The branch that the checkout of `dir` is on, if that can be told without git. */
export function branchIn(dir: string): string | undefined {
  try {
    const head = readLoosely(join(findCheckout(dir)?.git?.dir ?? dir, "HEAD"), MAX_POINTER_BYTES);
    return /^ref: refs\/heads\/([^.].*)/.exec(head)?.[1];
  } catch {
    // No repository, or its folder has gone.
    return undefined;
  }
}

/** The main checkout of the repository in `common`. A bare one has none. */
export function mainCheckout(common: string): string | undefined {
  if (basename(common) === ".git") return dirname(common);
  // A submodule's repository lies apart from its files.
  const named = readLoosely(join(common, "config"), MAX_CONFIG_BYTES).match(/^\s*worktree = (.+)$/m)?.[1];
  return named && realLocation(resolve(common, named));
}

/** The linked worktrees that git has on record, whether or not their folders are still there. */
export function linkedCheckouts(common: string): { top: string; dir: string }[] {
  const folder = join(common, "worktrees");
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    const pointer = pointerTarget(join(folder, name, "gitdir"));
    return pointer ? { top: dirname(pointer), dir: join(folder, name) } : [];
  });
}

/** The top of every checkout of the repository in `common`. */
export function checkoutsOf(common: string): string[] {
  return [mainCheckout(common) ?? [], linkedCheckouts(common).map(({ top }) => top)].flat();
}

function follow(pointer: string): Checkout["git"] {
  const dir = pointerTarget(pointer);
  if (!dir) return undefined;
  const isWorktree = basename(dirname(dir)) === "worktrees" && pointerTarget(join(dir, "gitdir")) === pointer;
  if (isWorktree) return { dir, common: dirname(dirname(dir)) };
  const [superproject, module] = dir.split(/[\\/]\.git[\\/](?:worktrees[\\/][^\\/]+[\\/])?modules[\\/]/);
  return superproject && module && isUnder(superproject, pointer) ? { dir, common: dir } : undefined;
}

/** Where the `.git` in `dir` leads, if that is a plain file, as in a worktree. */
export function gitFileTarget(dir: string): string | undefined {
  const pointer = join(dir, ".git");
  return existsSync(pointer) && lstatSync(pointer).isFile() ? pointerTarget(pointer) : undefined;
}

/** Where a `.git` or `gitdir` file leads. */
export function pointerTarget(pointer: string): string | undefined {
  if (!existsSync(pointer)) return undefined;
  const written = readLoosely(pointer, MAX_POINTER_BYTES).replace(/^gitdir: /, "");
  return realLocation(resolve(dirname(pointer), written.trim()));
}
