// A sandbox can only lock a path that exists. For one that does not it needs a placeholder, which breaks `git add`,
// `git stash` and `git clean`. So such a path is looked at after the command, and whatever appeared is moved away.
import { chmodSync, cpSync, lstatSync, mkdirSync, renameSync, rmSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { SetAside } from "./protocol.ts";

interface Noted {
  path: string;
  before: Stats | undefined;
}

function look(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

export function note(path: string): Noted {
  return { path, before: look(path) };
}

/** Moves what appeared at the noted paths into the folder `aside`. */
export function sweep(noted: Noted[], aside: string): SetAside[] {
  return noted.flatMap(({ path, before }) => {
    // Editors and git replace a file when they save it.
    if (before?.isFile()) return [];
    regainAccess(dirname(path));
    const now = look(path);
    if (!now || (now.ino === before?.ino && now.birthtimeMs === before.birthtimeMs)) return [];
    return [setAside(path, aside)];
  });
}

export function setAside(path: string, aside: string): SetAside {
  regainAccess(dirname(path));
  mkdirSync(dirname(path), { recursive: true });
  chmodSync(dirname(path), statSync(dirname(path)).mode | 0o700);
  if (!look(path)) return { path, kept: "" };
  const disarmed = `${path}.refused-${crypto.randomUUID().slice(0, 8)}`;
  renameSync(path, disarmed);
  try {
    const kept = join(aside, basename(disarmed));
    mkdirSync(aside, { recursive: true, mode: 0o700 });
    cpSync(disarmed, kept, { recursive: true, verbatimSymlinks: true });
    rmSync(disarmed, { recursive: true });
    return { path, kept };
  } catch {
    return { path, kept: disarmed };
  }
}

/** A command can hide what it made by taking the owner's rights from a folder above it. */
function regainAccess(dir: string): void {
  if (dir === dirname(dir)) return;
  regainAccess(dirname(dir));
  const found = look(dir);
  if (found?.isDirectory() && found.uid === process.getuid?.() && !(found.mode & 0o100))
    chmodSync(dir, found.mode | 0o700);
}
