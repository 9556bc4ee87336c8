import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pointerTarget } from "../../../../lib/git/checkout.ts";
import { isCommandsOwn } from "../../rules/git-controls.ts";
import type { ApprovedChanges } from "./approved.ts";
import { type ConfigChange, riskyKeys } from "./git-config.ts";
import { type FileState, identityAt, isSame, type Snapshot, snapshotOf } from "./snapshot.ts";

/** The hooks that Git LFS puts in every clone. */
const LFS_HOOK =
  /^#!\/bin\/sh\ncommand -v git-lfs >\/dev\/null 2>&1 \|\| \{ (?:echo|printf) >&2(?: "(?:[^"$`\\]|\\n)*")+; exit 2; \}\ngit lfs [a-z-]+ "\$@"\n$/;

/** A protected place while commands run. It is plain JSON, for the process that cleans up if Pi is killed. */
export interface Watched {
  path: string;
  /** Absent for a folder that has been locked all along. */
  before: Snapshot | undefined;
  isGitDir: boolean;
  /** It belongs to a repository below the workspace, which a command may remove. */
  isNested: boolean;
  mayAddRemotes: boolean;
  /** For each command that could otherwise write it: the mounts that prevent that, each with what it was made on. */
  locks: [path: string, identity: string][][];
}

/** A change that may be a command's, and could run code outside the sandbox. */
export interface Suspect {
  /** The protected place that it is in. */
  place: string;
  path: string;
  before: FileState | undefined;
  after: FileState | undefined;
  /** For git's config: the change, and which of its keys are suspect. */
  config?: { change: ConfigChange; keys: string[] };
}

export interface Vetting {
  approved: ApprovedChanges;
  git: string;
}

/** A mount falls off when someone outside replaces what it is on. */
export function isExposed({ locks }: Watched): boolean {
  return locks.some((held) => !held.some(([path, identity]) => identityAt(path) === identity));
}

export function suspectsIn(watched: Watched, now: Snapshot, { approved, git }: Vetting): Suspect[] {
  const { path: place, before: earlier = {} } = watched;
  return [...new Set([...Object.keys(earlier), ...Object.keys(now)])].flatMap((path): Suspect | [] => {
    const [before, after] = [earlier[path], now[path]];
    if (isSame(before, after) || approved.covers(path, after?.changedAt ?? Date.now())) return [];
    const suspect = { place, path, before, after };
    const name = watched.isGitDir && path === place ? basename(path) : undefined;
    // What is gone runs nothing. The workspace's own git config is the exception, as long as its repository is there.
    if (!after) return name === "config" && !watched.isNested && existsSync(join(dirname(path), "HEAD")) ? suspect : [];
    if (after.bytes === undefined || after.hasOtherNames) return suspect;
    // Empty, as a file is when a program begins to write it.
    if (after.bytes === "" && !name) return [];
    const bytes = Buffer.from(after.bytes, "base64");
    if (!name?.startsWith("config")) return !before && isPartOfNewCheckout(watched, path, bytes) ? [] : suspect;
    const change = {
      git,
      before: before?.bytes === undefined ? undefined : Buffer.from(before.bytes, "base64"),
      after: bytes,
      mayAddRemotes: watched.mayAddRemotes,
      isSubmodule: path.includes("/modules/"),
    };
    try {
      const keys = riskyKeys(change);
      return keys.length > 0 ? { ...suspect, config: { change, keys } } : [];
    } catch {
      return suspect;
    }
  });
}

/** For the process that cleans up. */
export function vetAll(all: Watched[], vetting: Vetting): Suspect[] {
  return all.filter(isExposed).flatMap((watched) => suspectsIn(watched, snapshotOf(watched.path), vetting));
}

/** What git itself writes for a new repository or worktree. Where a `.git` file leads is watched by itself. */
function isPartOfNewCheckout({ isGitDir }: Watched, path: string, bytes: Buffer): boolean {
  if (!isGitDir) return false;
  const name = basename(path);
  if (name !== "commondir" && name !== ".git")
    return /\.sample$|^gitdir$/.test(name) || LFS_HOOK.test(bytes.toString());
  const target = pointerTarget(path);
  if (!target) return false;
  return name === ".git" ? !isCommandsOwn(target) : dirname(dirname(path)) === join(target, "worktrees");
}
