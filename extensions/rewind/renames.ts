import { ancestorsOf } from "./tree/path.ts";
import type { Tree } from "./tree/tree.ts";
import type { Change, Version } from "./tree/version.ts";

/**
 * What has no checkpoint can still be put back if it was only moved. Returns, for each such path of `changes`, where it
 * is now. Each change leads from what the path holds to what it should.
 */
export function findRenames(changes: Change[], { versions }: Tree): Map<string, string> {
  const leaving = new Map<string, string>();
  for (const { path, before, after } of changes) if (before?.born && !after) leaving.set(identityOf(before), path);
  const renames = new Map<string, string>();
  for (const { path, before, after } of changes) {
    if (before || !after) continue;
    const from = leaving.get(identityOf(after));
    const ridesAlong = ancestorsOf(path).some((folder) => renames.has(folder));
    if (from === undefined || ridesAlong || !(after.gap || versions.get(from)?.gap)) continue;
    renames.set(path, from);
    leaving.delete(identityOf(after));
  }
  return renames;
}

/** An inode's number is used again, but not with the same time of birth. */
export function identityOf({ kind, ino, born }: Version): string {
  return `${kind} ${ino} ${born}`;
}
