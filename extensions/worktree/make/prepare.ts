import { messageOf } from "../../../lib/text/format.ts";
import { digestIgnored } from "../cleanup/ignored.ts";
import { type LinkedWorktree, markInUse, type WorktreeRecord, writeRecord } from "../linked.ts";
import type { Position } from "../position.ts";
import type { Requester } from "../repository.ts";
import { copyIncluded } from "./include.ts";
import type { Progress } from "./progress.ts";
import { runSetup } from "./setup.ts";
import { setUpSubmodules } from "./submodules.ts";

interface Job {
  /** The checkout to copy from. */
  source: string;
  common: string;
  requester: Requester;
  progress: Progress;
}

/** Gets a new worktree ready for work. Returns what was done, and what failed. */
export async function prepare(
  position: Position,
  worktree: LinkedWorktree & { made: WorktreeRecord },
  job: Job,
): Promise<string[]> {
  const { dir, admin, made } = worktree;
  const { source, common, requester, progress } = job;
  const settings = await position.extension.config.settings();
  const steps = {
    "Ignored files were not all copied": () => copyIncluded(source, dir, settings, progress),
    "Submodules are not all set up": () => setUpSubmodules(dir, common, requester, progress),
    "The set-up did not finish": () => runSetup(position, dir, source, requester, progress),
  };
  const unmark = markInUse(worktree, "Pi, setting it up", "setup");
  const notes: string[] = [];
  for (const [failure, step] of Object.entries(steps)) {
    notes.push(...(await step().catch((error) => [`${failure}: ${progress.reasonFor(messageOf(error))}`])));
  }
  // Without the digests, such files only keep the worktree from being removed.
  if (notes.length > 0) writeRecord(admin, { ...made, ignored: await digestIgnored(dir, settings).catch(() => ({})) });
  unmark();
  return notes;
}
