import type { Marks } from "./commits.ts";
import type { Found } from "./snapshots.ts";
import type { Change } from "./tree/version.ts";

/** A file's times lag behind the clock by up to one of the kernel's ticks. */
export const TICK_MS = 10;
/** How often a Pi shows that it is alive while a window is open. */
export const HEARTBEAT_MS = 100;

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
  marks: Marks;
  named: string[];
  outside: string[];
}

/** The window in which a change was made. `windows` are oldest first, and only the last can be open or killed. */
export function windowOf({ after }: Change, windows: Window[]): Window | undefined {
  const last = windows.at(-1);
  // No event tells of a write through a memory map, so that is found late, and known by its time.
  const earlier = windows.find(
    ({ from, to = 0 }) => after?.kind === "file" && from <= after.ctime && after.ctime <= to,
  );
  return earlier ?? (last?.to === undefined || last.wasKilled ? last : undefined);
}

/** What a window's step holds. */
export function changesIn(window: Window, found: Found[]): Change[] {
  const inodes = new Set(found.map(({ before }) => before?.ino));
  const doubtOf = ({ before, after, born }: Found): string | undefined => {
    if (window.doubt || !after) return window.doubt;
    if (window.wasKilled && after.ctime > (window.to ?? 0) + 2 * HEARTBEAT_MS) return "changed after Pi was killed";
    // Taking it back would remove the only copy.
    const wasMovedIn = born > 0 && born < window.from - TICK_MS && before?.ino !== after.ino && !inodes.has(after.ino);
    return wasMovedIn && after.kind === "file" ? "moved here from a place that has no checkpoint" : undefined;
  };
  return found.map((each) => ({ path: each.path, before: each.before, after: each.after, doubt: doubtOf(each) }));
}
