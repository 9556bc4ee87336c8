import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { realLocation } from "../../../lib/fs/path.ts";
import { hasFilter } from "./filters.ts";

const FOLDER = "git-crypt";

/** Whether git-crypt has a key for the checkout whose own git folder is `admin`. It looks nowhere else. */
export function isUnlocked(admin: string): boolean {
  const keys = join(admin, FOLDER, "keys");
  return existsSync(keys) && readdirSync(keys).length > 0;
}

/** By a link, so that `git-crypt lock` leaves no copy of a key. */
export function shareKeys(from: string, to: string): void {
  symlinkSync(relative(to, realLocation(join(from, FOLDER))), join(to, FOLDER));
}

export function missingKeys(dir: string, admin: string): string[] {
  if (!hasFilter(dir, FOLDER) || isUnlocked(admin)) return [];
  return ["git-crypt is locked, so its files cannot be read here, and a change to one would be committed unencrypted."];
}
