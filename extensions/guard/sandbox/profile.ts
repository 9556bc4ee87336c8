import { existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { isUnder, realLocation } from "../../../lib/fs/path.ts";
import type { Places } from "../rules/places.ts";
import { layersFolder, ownCache } from "./caches.ts";
import { OWN_PREFIX } from "./temp-folder.ts";

/** What one command may do with files. Paths in `locked` and `hidden` need not exist. */
export interface Profile {
  writable: string[];
  /** Read-only, though they lie in what is writable. */
  locked: string[];
  /** Folders that hold something locked, and so must not be renamed. */
  pinned: string[];
  hidden: string[];
  /** Readable, though they lie in what is hidden. */
  shown: string[];
  /** Only where nothing else is writable. */
  scratch?: Scratch;
}

/** A folder that takes writes and keeps none, where the system has overlays. Elsewhere it stays read-only. */
export interface Scratch {
  dir: string;
  /** Folders in it that refuse writes all the same. */
  readOnly: string[];
}

export interface Exceptions {
  /** Protected places that may be written. */
  unlocked?: string[];
  /** Paths that the command names. Those in `guard.ask.paths` were asked about. */
  named?: string[];
  /** Credential stores that may be read. */
  revealed?: string[];
}

/** What ordinary commands may write, beside their /tmp. */
export function workFolders(places: Places): string[] {
  return [...places.writable, ...places.allowed.expand(places.index), ownCache()];
}

export function profileOf(places: Places, writable: string[], exceptions: Exceptions = {}): Profile {
  const { unlocked = [], named = [], revealed = [] } = exceptions;
  const roots = outermost(writable.map(realLocation).filter((path) => existsSync(path)));
  const isWritable = (path: string): boolean => roots.some((root) => isUnder(root, path));
  const unasked = places.asked.expand(places.index).filter((path) => !named.some((each) => isUnder(path, each)));
  const credentials = places.credentials.filter((path) => !revealed.some((each) => isUnder(each, path)));
  const guarded = places
    .protected()
    .filter(({ isDisposable }) => !isDisposable)
    .map(({ path }) => path)
    .filter((path) => !unlocked.some((each) => isUnder(each, path)) && !isUnder(path, places.workspace));
  const locked = outermost(
    [
      ...places.immutable(),
      ...guarded,
      ...(!roots.includes("/") && isWritable(realLocation(tmpdir())) ? ownFolders() : []),
    ].filter(isWritable),
  );
  return {
    writable: roots,
    locked,
    pinned: [...new Set(locked.filter(isMountable).flatMap((path) => pinsOf(path, roots, places)))],
    hidden: [...new Set([...credentials, layersFolder(), ...places.denied.expand(places.index), ...unasked])],
    shown: places.shown.filter((path) => existsSync(path)),
  };
}

/** Every sandbox's scripts, some of which Pi runs. */
function ownFolders(): string[] {
  const dir = realLocation(tmpdir());
  return readdirSync(dir).flatMap((name) => (name.startsWith(OWN_PREFIX) ? join(dir, name) : []));
}

/** Without duplicates, and without those that lie in another. */
export function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !hasAncestorIn(all, path));
}

export function hasAncestorIn(folders: ReadonlySet<string>, path: string): boolean {
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) {
    if (folders.has(path.slice(0, end))) return true;
  }
  return path !== "/" && folders.has("/");
}

/** Nearest first. */
export function ancestorsOf(path: string): string[] {
  return path === dirname(path) ? [] : [dirname(path), ...ancestorsOf(dirname(path))];
}

/** A mount on a symlink would land on its target, which is listed by itself. */
export function isMountable(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === false && realpathSync.native(path) === path;
  } catch {
    return false;
  }
}

/** Only git's folders and a tool's dot folder: a file cannot be renamed across a pinned one, which `git mv` needs. */
function pinsOf(path: string, roots: string[], places: Places): string[] {
  const isInGit = (dir: string): boolean => /\/\.git(?:\/|$)/.test(dir) || places.isInGitDir(dir);
  return ancestorsOf(path).filter((dir) => {
    const isGits = isInGit(dir) && !roots.some((root) => root !== dir && /\/\.git\//.test(root) && isUnder(root, dir));
    const isTools = dir === dirname(path) && basename(dir).startsWith(".") && !roots.includes(dir);
    return (isGits || isTools) && roots.some((root) => isUnder(root, dir));
  });
}
