import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isUnder, realLocation } from "../../../lib/fs/path.ts";
import type { Placement } from "../../../lib/policy/rule.ts";
import type { Places } from "../rules/places.ts";

/** What one command may do with files. Every path in the first four lists exists. */
export interface Profile {
  writable: string[];
  /** Read-only, though they lie in what is writable. */
  locked: string[];
  hidden: string[];
  /** Readable, though they lie in what is hidden. */
  shown: string[];
  /** Paths that must not be created. What appears there is quarantined after the command. */
  watched: string[];
}

/** sandbox-runtime makes these writable by default, for Claude Code. */
const libraryDefaults = (): string[] => ["/tmp/claude", "/private/tmp/claude", join(homedir(), ".claude", "debug")];

export function profileOf(
  places: Places,
  writable: string[],
  placement: Omit<Placement, "in" | "hasSandbox">,
): Profile {
  const roots = writable.map(realLocation);
  const isWritable = (path: string): boolean => roots.some((root) => isUnder(root, path));
  const exists = (path: string): boolean => existsSync(path);
  const unasked = places.asked.expand().filter((path) => !placement.named.some((named) => isUnder(path, named)));
  const hidden = [...places.credentials, ...places.denied.expand(), ...unasked];
  const guarded = places
    .protected()
    .map(({ path }) => path)
    .filter(
      (path) => !placement.unlocked.includes(path) && path !== placement.tracking && !isUnder(path, places.workspace),
    );
  const closed = [...places.immutable(), ...guarded];
  const locked = [...closed, ...libraryDefaults()].filter(exists);
  const isCovered = (path: string): boolean => locked.some((each) => each !== path && isUnder(each, path));
  return {
    writable: roots.filter(exists),
    locked,
    hidden: hidden.filter(exists),
    shown: places.shown.filter(exists),
    watched: [...closed, ...places.credentials].filter((path) => isWritable(path) && !isCovered(path)),
  };
}
