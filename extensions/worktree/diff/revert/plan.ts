import { LINK_MODE } from "../../../../lib/changes/content.ts";
import type { FileDiff } from "../../../../lib/changes/view.ts";
import { Problem } from "../../../../lib/input/problem.ts";
import { count } from "../../../../lib/text/format.ts";
import type { Comparison } from "../comparison.ts";
import { MAX_CONTENT_BYTES } from "../versions.ts";
import type { FileVersion } from "../view.ts";
import { type DiskFile, readDiskFile, refusal, tooLarge } from "./disk.ts";
import { changedRuns, revertHunk } from "./hunk.ts";

/** The `what` of a revert that removes a file. It is stored. */
export const NEW_FILE = "the new file";

export interface RevertRequest extends FileVersion {
  /** Counted from 0. Without it, the whole file. */
  hunk?: number;
}

/** One path, as it is and as it is to be. */
export interface Write {
  path: string;
  now: DiskFile | undefined;
  wanted: DiskFile | undefined;
}

export interface RevertPlan {
  /** What is taken back, to go before the file's name: "the changes to". */
  what: string;
  /** In an order that loses nothing if it stops halfway. */
  writes: Write[];
}

/** Works out a revert of the version that the owner has on screen, or says why there can be none. */
export async function planRevert(comparison: Comparison, { path, version, hunk }: RevertRequest): Promise<RevertPlan> {
  const [file, listing] = await comparison.find(path);
  const { kind, from = path } = file;
  if (kind === "conflicted") throw refusal(path, "has a merge conflict. Resolve it with git");
  const { dir } = comparison;
  const { version: current, result } = await comparison.atOneVersion(file, listing, async () => ({
    now: readDiskFile(dir, path),
    ...(await comparison.diff(file, listing)),
  }));
  const { now, diff } = result;
  const isGone = now === undefined && kind !== "deleted";
  if (current !== version || result.version !== version || isGone) {
    throw refusal(path, "has changed since the version on your screen. Look at it again", "changed");
  }
  if (kind === "deleted" && now) throw refusal(path, "is still on disk, where git ignores it");
  if (now && (kind === "added" || kind === "untracked") && hunk === undefined) {
    return { what: NEW_FILE, writes: [{ path, now, wanted: undefined }] };
  }

  const old = await comparison.content(file, listing, "before", MAX_CONTENT_BYTES).catch((error: Error) => {
    throw new Problem(409, `Nothing was changed. ${error.message}`, "filter");
  });
  if (old && !old.bytes) throw tooLarge(from);
  if (hunk !== undefined) {
    const isText = diff.kind === "text" && old?.bytes && old.mode !== LINK_MODE && now && now.mode !== null;
    const run = isText ? changedRuns(diff.hunks)[hunk] : undefined;
    if (!isText || !run || !old.bytes) throw refusal(path, "has no such hunk. Revert the whole file");
    const reverted = revertHunk(diff.hunks, run, { before: old.bytes, after: now.bytes });
    if (!reverted)
      throw refusal(path, "passes through a filter of git's, so only the whole file can be reverted", "filter");
    const { bytes, line, added, removed } = reverted;
    const what = `a hunk (${count(added, "line")} added, ${removed} removed) at line ${line} of`;
    return { what, writes: [{ path, now, wanted: { bytes, mode: now.mode } }] };
  }

  if (!old?.bytes) throw refusal(from, "is no file in the base. It may be a submodule");
  const wanted = { bytes: old.bytes, mode: old.mode === LINK_MODE ? null : permissionsFor(old.mode, now, diff) };
  if (from === path) return { what: now ? "the changes to" : "the deletion of", writes: [{ path, now, wanted }] };
  if (readDiskFile(dir, from)) throw refusal(from, "is there again, so the file cannot be moved back");
  const writes = [
    { path: from, now: undefined, wanted },
    { path, now, wanted: undefined },
  ];
  return { what: `the move of ${from} to`, writes };
}

/** Git knows only whether a file is executable, so the other permissions stay as they are. */
function permissionsFor(oldMode: string, now: DiskFile | undefined, diff: FileDiff): number {
  const isExecutable = oldMode === "100755";
  if (!now || now.mode === null) return (isExecutable ? 0o777 : 0o666) & ~process.umask();
  if (!diff.mode) return now.mode;
  return isExecutable ? now.mode | ((now.mode & 0o444) >> 2) : now.mode & ~0o111;
}
