import type { Marks } from "./commits.ts";
import { isWithin } from "./tree/path.ts";
import type { Change } from "./tree/version.ts";

/** A file's times lag behind the clock by up to one of the kernel's ticks. */
export const TICK_MS = 10;
/** How often a Pi shows that it is alive while a window is open. */
export const HEARTBEAT_MS = 100;

export const BY_JOB = "changed while a background job ran";
/** Taking it back would remove the only copy. */
export const MOVED_IN = "moved here from a place that has no checkpoint";

/** A change as a scan finds it. */
export interface Found extends Change {
  /** The file has another name, or had one under which it was covered. */
  isKnown: boolean;
}

/** A time in which the agent can change files. */
export interface Window {
  /** The reply whose calls ran in it. */
  key: string;
  from: number;
  /** Absent while it is open. */
  to?: number;
  /** Its Pi did not live to close it. */
  wasKilled?: boolean;
  /** Why what changes in it may not be the agent's. */
  doubt?: string;
  /** When the person started a command of their own in it. */
  sharedSince?: number;
  marks: Marks;
  named: string[];
  outside: string[];
}

/** The window in which a change was made. `windows` are oldest first, and only the last can be open or killed. */
export function windowOf({ before, after }: Change, windows: Window[]): Window | undefined {
  const last = windows.at(-1);
  // No event tells of a write through a memory map or another hard link, so that is found late, and known by its time.
  // The time says nothing of a file that is new at its path, since moving its folder leaves it as it was.
  const isInPlace = after?.kind === "file" && before?.ino === after.ino;
  const earlier = isInPlace
    ? windows.find(({ from, to = 0 }) => from - TICK_MS <= after.ctime && after.ctime <= to)
    : undefined;
  return earlier ?? (last?.to === undefined || last.wasKilled ? last : undefined);
}

/** What a window's step holds. `logs` are the files that a background job has been seen to add to. */
export function changesIn(window: Window, found: Found[], logs: ReadonlySet<string>): Change[] {
  const { from, to = 0, wasKilled, sharedSince = Number.POSITIVE_INFINITY, named } = window;
  const doubtOf = (change: Found): string | undefined => {
    const { path, before, after, isKnown } = change;
    const isOld = after?.kind === "file" && !isKnown && after.born > 0 && after.born < from - TICK_MS;
    if (isOld && before?.ino !== after.ino) return window.doubt ?? MOVED_IN;
    if (window.doubt) return window.doubt;
    if (wasKilled && after && after.ctime > to + 2 * HEARTBEAT_MS) return "changed after Pi was killed";
    const isJobs = logs.has(path) && hasGrown(change);
    const isShared = sharedSince - TICK_MS <= (after?.ctime ?? Date.now());
    if (!(isJobs || isShared) || named.some((each) => isWithin(each, path))) return undefined;
    return isJobs ? BY_JOB : "changed while your ! command ran too";
  };
  return found.map((each) => ({ path: each.path, before: each.before, after: each.after, doubt: doubtOf(each) }));
}

export function hasGrown({ before, after }: Change): boolean {
  return after?.kind === "file" && before?.ino === after.ino && before.size < after.size;
}
