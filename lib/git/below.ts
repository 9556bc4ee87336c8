import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import { findCheckout, isBare } from "./checkout.ts";

const MAX_DEPTH = 3;
const MAX_FOLDERS = 2000;
const SKIPPED = /^(?:\.|node_modules$|site-packages$)/;

/** The checkouts below `dir`, nearest first, as paths from it. Links and hidden folders are not entered. */
export function checkoutsBelow(dir: string): string[] {
  const found: string[] = [];
  const queue = [""];
  for (const folder of queue) {
    const entries = entriesOf(join(dir, folder));
    const git =
      folder && entries.some(({ name }) => name === ".git") ? findCheckout(join(dir, folder))?.git : undefined;
    if (git && !isBare(git.dir)) found.push(folder);
    else if (folder === "" || folder.split("/").length < MAX_DEPTH) {
      const names = entries.flatMap((entry) => (entry.isDirectory() && !SKIPPED.test(entry.name) ? entry.name : []));
      const fitting = names.sort().slice(0, MAX_FOLDERS - queue.length);
      queue.push(...fitting.map((name) => (folder ? `${folder}/${name}` : name)));
    }
  }
  return found;
}

function entriesOf(dir: string): Dirent[] {
  try {
    return readdirSync(dir, { withFileTypes: true });
  } catch {
    // It is closed to this account, or has gone.
    return [];
  }
}
