import { join } from "node:path";
import { count, joinPresent } from "../../../lib/text/format.ts";
import type { Position } from "../position.ts";
import { some, type Tree, typed } from "../repository.ts";
import { bytesOf, copyItems } from "./files.ts";
import { notKept, survey } from "./survey.ts";
import { DAYS, Trash } from "./trash.ts";

/** Saves the disposable files of a worktree that is about to be removed. Returns what to say of that. */
export async function trashIgnored(position: Position, tree: Tree, ignored: string[]): Promise<string | undefined> {
  if (ignored.length === 0) return undefined;
  const { extension, command } = position;
  const { name, dir, admin, branch, head } = tree;
  const found = await survey(dir, ignored, ignored, await extension.config.settings());
  const { output, outputRoots, tooMuch } = found;
  if (output.length === 0) return tooMuch.length > 0 ? notKept(found) : undefined;

  const trash = new Trash(extension);
  const summary = `${count(output.length, "ignored file")} in ${some(outputRoots)}`;
  const size = { kind: "ignored" as const, bytes: bytesOf(output) };
  const displaced = trash.displacedBy(size);
  const entry = await trash.add(async (folder) => {
    await copyItems(dir, join(folder, "files"), output);
    return { ...size, name, at: Date.now(), summary, dir, admin, head, branch, ownsBranch: false };
  });
  await trash.settle(entry);
  for (const old of displaced) await trash.delete(old);
  return joinPresent(" ", [
    `${command.name} restore ${typed(name)} brings back ${summary}, for ${DAYS} days.`,
    notKept(found),
    displaced.length > 0 && `The ignored files of ${some(displaced.map((old) => old.name))} were deleted to make room.`,
  ]);
}
