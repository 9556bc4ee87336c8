import { existsSync, writeFileSync } from "node:fs";
import { basename, dirname, join, parse, sep } from "node:path";
import { gitFileTarget, linkedCheckouts } from "../../lib/git/checkout.ts";

/**
 * A worktree and its repository name each other by absolute paths, so moving either, or a folder above them, breaks the
 * link. This mends those that can be found, and returns where they are now. Not `git worktree repair`: run in a copy of a
 * repository, that takes the original's worktrees.
 */
export function relinkMoved(common: string): string[] {
  return linkedCheckouts(common).flatMap(({ top, dir: admin }) => {
    const found = (existsSync(top) ? [top] : candidatePaths(top, common)).find((dir) =>
      isDisconnected(dir, admin, common),
    );
    if (!found) return [];
    // In this order, a crash in between leaves a worktree at its recorded path, which the next call mends.
    writeFileSync(join(admin, "gitdir"), `${join(found, ".git")}\n`);
    writeFileSync(join(found, ".git"), `gitdir: ${admin}\n`);
    return found;
  });
}

/** Where `old` is if it moved along with the repository: some end of its path, under a folder above `common`. */
function candidatePaths(old: string, common: string): string[] {
  const names = old.slice(parse(old).root.length).split(sep);
  const places: string[] = [];
  for (let above = dirname(common); above !== dirname(above); above = dirname(above)) {
    places.push(...names.map((_, from) => join(above, ...names.slice(from))));
  }
  // The folder beside a checkout is named after it, and may have been renamed with it.
  return [...places, join(`${dirname(common)}.worktrees`, basename(old))];
}

/** Whether `dir` is a worktree of that name whose repository is no longer where it says. */
function isDisconnected(dir: string, admin: string, common: string): boolean {
  const target = gitFileTarget(dir);
  const tail = join(sep, basename(common), "worktrees", basename(admin));
  return target?.endsWith(tail) === true && !existsSync(dirname(dirname(target)));
}
