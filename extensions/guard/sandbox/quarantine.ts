// A sandbox can only lock a path that exists. For one that does not it needs a placeholder, which breaks `git add`,
// `git stash` and `git clean`. So such a path is looked at after the command, and whatever appeared is quarantined.
import { chmodSync, cpSync, lstatSync, mkdirSync, renameSync, rmSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Quarantined } from "./protocol.ts";

interface PathSnapshot {
  path: string;
  before: Stats | undefined;
}

function tryLstat(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

export function snapshotPath(path: string): PathSnapshot {
  return { path, before: tryLstat(path) };
}

/** Moves what appeared at the snapshots' paths into `quarantineDir`. */
export function quarantineCreated(snapshots: PathSnapshot[], quarantineDir: string): Quarantined[] {
  return snapshots.flatMap(({ path, before }) => {
    // Editors and git replace a file when they save it.
    if (before?.isFile()) return [];
    regainAccess(dirname(path));
    const now = tryLstat(path);
    if (!now || (now.ino === before?.ino && now.birthtimeMs === before.birthtimeMs)) return [];
    return [quarantine(path, quarantineDir)];
  });
}

export function quarantine(path: string, quarantineDir: string): Quarantined {
  regainAccess(dirname(path));
  mkdirSync(dirname(path), { recursive: true });
  chmodSync(dirname(path), statSync(dirname(path)).mode | 0o700);
  if (!tryLstat(path)) return { path, kept: "" };
  const renamed = `${path}.refused-${crypto.randomUUID().slice(0, 8)}`;
  renameSync(path, renamed);
  try {
    const kept = join(quarantineDir, basename(renamed));
    mkdirSync(quarantineDir, { recursive: true, mode: 0o700 });
    cpSync(renamed, kept, { recursive: true, verbatimSymlinks: true });
    rmSync(renamed, { recursive: true });
    return { path, kept };
  } catch {
    return { path, kept: renamed };
  }
}

/** A command can hide what it made by taking the owner's rights from a folder above it. */
function regainAccess(dir: string): void {
  if (dir === dirname(dir)) return;
  regainAccess(dirname(dir));
  const found = tryLstat(dir);
  if (found?.isDirectory() && found.uid === process.getuid?.() && !(found.mode & 0o100))
    chmodSync(dir, found.mode | 0o700);
}
