import { lstatSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join, parse, sep } from "node:path";
import { foldCase, isSameName } from "./letter-case.ts";

const SEPARATORS = sep === "/" ? "/" : /[\\/]/;
const MAX_LINKS = 40;

/**
 * Where an absolute path leads once every symlink is followed. Unlike `realpath` it answers for paths that do not
 * exist yet, and for dangling links, whose target a write would create. It throws when it cannot tell.
 */
export function realLocation(path: string): string {
  return realLocationIn(path, (each) => each);
}

/** The same in a view of the disk that differs from ours. `storedAt` tells where a path of that view really is. */
export function realLocationIn(path: string, storedAt: (path: string) => string): string {
  let current = parse(path).root;
  const pending = segments(path);
  let links = 0;
  for (let segment = pending.shift(); segment !== undefined; segment = pending.shift()) {
    const next = segment === ".." ? dirname(current) : join(current, segment);
    if (!isSymlink(storedAt(next))) {
      current = next;
      continue;
    }
    if (++links > MAX_LINKS) throw new Error(`${path} goes through a loop of symbolic links.`);
    const target = readlinkSync(storedAt(next));
    if (isAbsolute(target)) current = parse(target).root;
    pending.unshift(...segments(target));
  }
  return storedAt(current);
}

/** `realLocation` for a word that may be no path at all, such as a long message: empty where that would throw. */
export function leadsTo(path: string): string[] {
  try {
    return [realLocation(path)];
  } catch {
    return [];
  }
}

/** Whether `path` is `dir` or lies under it, by where both really lead. */
export function contains(dir: string, path: string): boolean {
  return isUnder(realLocation(dir), realLocation(path));
}

/** `contains` for absolute, normalised paths, with no link followed. Case is ignored where the disk ignores it. */
export function isUnder(dir: string, path: string): boolean {
  if (startsAt(dir, path)) return true;
  if (differEarly(dir, path)) return false;
  if (!startsAt(foldCase(dir), foldCase(path))) return false;
  const [ours, theirs] = [namesOf(dir), namesOf(path)];
  return ours.every((name, at) => isSameName(join(parse(dir).root, ...ours.slice(0, at)), name, theirs[at] ?? ""));
}

/** The names that lead from `dir` down to `path`, which is under it. Unlike `relative`, however `path` spells `dir`. */
export function namesBelow(dir: string, path: string): string[] {
  return namesOf(path).slice(namesOf(dir).length);
}

function startsAt(dir: string, path: string): boolean {
  return path.startsWith(dir) && (path.length === dir.length || path[dir.length] === sep || dir.endsWith(sep));
}

/** Most paths first differ in two plain characters that no disk takes for one, which is quicker to see than to fold both. */
function differEarly(dir: string, path: string): boolean {
  let at = 0;
  while (at < dir.length && dir.charCodeAt(at) === path.charCodeAt(at)) at++;
  if (at === dir.length) return false;
  const [ours, theirs] = [dir.charCodeAt(at), at < path.length ? path.charCodeAt(at) : 0];
  return (
    ours < 128 &&
    theirs < 128 &&
    (ours | 32) !== (theirs | 32) &&
    !(dir.charCodeAt(at + 1) > 127 || path.charCodeAt(at + 1) > 127)
  );
}

function namesOf(path: string): string[] {
  return segments(path).filter(Boolean);
}

function segments(path: string): string[] {
  return path.slice(parse(path).root.length).split(SEPARATORS);
}

function isSymlink(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOTDIR") return false;
    throw error;
  }
}
