import { constants, lstatSync } from "node:fs";
import { copyFile, mkdir, readlink, rm, symlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { isUnder, realLocation } from "../../../lib/fs/path.ts";
import { count } from "../../../lib/text/format.ts";
import { fieldsOf, hostGit } from "../git.ts";
import { some } from "../repository.ts";
import type { Progress } from "./progress.ts";

/** Copies ignored files from one checkout to another, and returns those that it did. It overwrites nothing. */
export async function copyIgnored(from: string, to: string, paths: string[], progress?: Progress): Promise<string[]> {
  const copied: string[] = [];
  let untracked = new Set<string>();
  try {
    for (const path of paths) {
      progress?.signal.throwIfAborted();
      progress?.print(`${path}\n`);
      if (await copy(from, to, path)) copied.push(path);
    }
  } finally {
    // Another branch may not ignore a file, and a merge would then commit it.
    if (copied.length > 0)
      untracked = new Set(fieldsOf(await hostGit(to)("ls-files", "-z", "--others", "--exclude-standard")));
    for (const path of copied) if (untracked.has(path)) await rm(join(to, path));
  }
  return copied.filter((path) => !untracked.has(path));
}

export function copiedNote(copied: string[]): string[] {
  return copied.length > 0 ? [`Copied ${count(copied.length, "ignored file")}: ${some(copied)}.`] : [];
}

async function copy(from: string, to: string, path: string): Promise<boolean> {
  const [source, target] = [join(from, path), join(to, path)];
  // The new checkout may have a symlink where the old one has a folder.
  if (realLocation(dirname(target)) !== dirname(target) || lstatSync(target, { throwIfNoEntry: false })) return false;
  await mkdir(dirname(target), { recursive: true });
  if (!lstatSync(source).isSymbolicLink()) {
    await copyFile(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    return true;
  }
  const written = await readlink(source);
  const leadsTo = resolve(dirname(source), written);
  await symlink(isUnder(from, leadsTo) ? written : leadsTo, target);
  return true;
}
