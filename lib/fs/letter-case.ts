import { lstatSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";

/** Equal for any two names that a disk may take for one. A Mac's reads `ß` as `ss`, and skips invisible characters. */
export function foldCase(name: string): string {
  if (/^[ -~]*$/.test(name)) return name.toLowerCase();
  const visible = name.replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return visible.toLowerCase().toUpperCase().toLowerCase().normalize("NFC");
}

/** Whether two names that fold alike mean one entry of `folder`, or would once it is made. */
export function isSameName(folder: string, one: string, other: string): boolean {
  if (one === other) return true;
  const found = [one, other].filter((name) => hasEntry(join(folder, name)));
  if (found.length === 0) return ignoresCase(folder);
  // Not by inode: some network and FUSE drivers make one up for each spelling.
  return found.length === 2 && readdirSync(folder).filter((name) => found.includes(name)).length < 2;
}

/** Tries an entry in the other case, since disks on one machine may differ. With none to try, asks the parent. */
export function ignoresCase(folder: string): boolean {
  const name = namesIn(folder).find((each) => /[a-z]/i.test(each));
  if (name === undefined) return folder !== dirname(folder) && ignoresCase(dirname(folder));
  const swapped = name.replace(/[a-z]/i, (letter) => (letter < "a" ? letter.toLowerCase() : letter.toUpperCase()));
  return hasEntry(join(folder, name)) && isSameName(folder, name, swapped);
}

/** An existing entry's name as `folder` lists it. */
export function listedName(folder: string, name: string): string {
  const names = namesIn(folder);
  return names.includes(name) ? name : (names.find((each) => foldCase(each) === foldCase(name)) ?? name);
}

/** Unlike `existsSync`, a dangling link counts. */
export function hasEntry(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // Below a file, too long, or in a folder that this account cannot enter.
    return false;
  }
}

/** Empty if it cannot be listed. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // Missing, a file, or unreadable.
    return [];
  }
}
