import { existsSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { dropBranch, removeEmptyFolder } from "../cleanup/remove.ts";
import type { Position } from "../position.ts";
import { type Repository, readRepository } from "../repository.ts";
import { deleteFolder } from "./files.ts";
import { type Entry, Trash } from "./trash.ts";

/** Where a worktree's folder is while it is being deleted or built. One rename then makes it vanish or appear whole. */
export function asideOf({ id }: Entry, dir: string): string {
  return join(dirname(dir), `.belay-${id}`);
}

/** Removes a worktree that `entry` has all of. Returns whether its branch went too. */
export async function takeAway(position: Position, repository: Repository, entry: Entry): Promise<boolean> {
  if (existsSync(entry.dir)) renameSync(entry.dir, asideOf(entry, entry.dir));
  return forget(position, repository, entry);
}

/** Finishes what a killed Pi left half done, and deletes what has expired. */
export async function tidyTrash(position: Position): Promise<void> {
  if (!position.common) return;
  const trash = new Trash(position.extension);
  await position.serialize(async () => {
    for (const entry of trash.interrupted()) {
      // If the folder is in its place, nothing was removed yet, and the entry is a spare copy.
      if (entry.kind === "worktree" && !existsSync(entry.dir)) {
        await forget(position, await readRepository(position), entry);
      } else await deleteFolder(asideOf(entry, entry.dir));
      await trash.settle(entry);
    }
    await trash.expire();
  });
}

/** Each step can be repeated. */
async function forget(position: Position, repository: Repository, entry: Entry): Promise<boolean> {
  const { dir, head, branch, ownsBranch } = entry;
  if (repository.trees.some((tree) => tree.dir === dir && tree.head === head)) {
    await repository.git("worktree", "remove", "--force", dir);
  }
  position.onRemoved?.(dir);
  const dropped = ownsBranch && (await dropBranch(repository, branch, head));
  await deleteFolder(asideOf(entry, dir));
  await removeEmptyFolder(position.extension.config, repository, dir);
  return dropped;
}
