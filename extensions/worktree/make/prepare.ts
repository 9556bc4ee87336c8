import { messageOf } from "../../../lib/text/format.ts";
import { digestIgnored } from "../cleanup/ignored.ts";
import { type Linked, type Made, occupy, writeRecord } from "../linked.ts";
import type { Position } from "../position.ts";
import type { Asker } from "../repository.ts";
import { copyIncluded } from "./include.ts";
import type { Progress } from "./progress.ts";
import { runSetup } from "./setup.ts";
import { setUpSubmodules } from "./submodules.ts";

interface Job {
  /** The checkout to copy from. */
  source: string;
  common: string;
  asker: Asker;
  progress: Progress;
}

/** Gets a new worktree ready for work. Returns what was done, and what failed. */
export async function prepare(position: Position, worktree: Linked & { made: Made }, job: Job): Promise<string[]> {
  const { dir, admin, made } = worktree;
  const { source, common, asker, progress } = job;
  const settings = await position.hub.settings();
  const steps = {
    "Ignored files were not all copied": () => copyIncluded(source, dir, settings, progress),
    "Submodules are not all set up": () => setUpSubmodules(dir, common, asker, progress),
    "The set-up did not finish": () => runSetup(position, dir, source, asker, progress),
  };
  const vacate = occupy(worktree, "Pi, setting it up", "setup");
  const notes: string[] = [];
  for (const [failure, step] of Object.entries(steps)) {
    notes.push(...(await step().catch((error) => [`${failure}: ${progress.why(messageOf(error))}`])));
  }
  // Without the digests, such files only keep the worktree from being removed.
  if (notes.length > 0) writeRecord(admin, { ...made, ignored: await digestIgnored(dir, settings).catch(() => ({})) });
  vacate();
  return notes;
}
