import type { Settings } from "../../../lib/config/settings.ts";
import type { Deny } from "../../../lib/policy/rule.ts";
import type { AllowEntry } from "../approvals.ts";
import type { Places } from "./places.ts";

/** A reason to ask. All of a call's concerns go into one question. */
export interface Concern {
  kind: "concern";
  /** What the call does, to follow "It". */
  why: string;
  /** What a lasting yes adds to `guard.allow`. */
  grants: AllowEntry[];
}

export type Finding = Deny | Concern;

/** What a check goes by. `allowed` is `guard.allow` with this conversation's approvals. */
export interface PolicyContext {
  settings: Settings;
  places: Places;
  allowed: Settings["guard.allow"];
  /** The commands' private temporary folder, once there is one. */
  tempDir: string | undefined;
}

export function concern(why: string, list: AllowEntry["list"], ...entries: string[]): Concern {
  return { kind: "concern", why, grants: entries.map((entry) => ({ list, entry })) };
}

export function denied(what: string, list: AllowEntry["list"], entry: string): Deny {
  const reason = `${what} is forbidden by ${JSON.stringify(entry)} in guard.deny.${list}. Do without it, or tell the user.`;
  return { kind: "deny", reason };
}
