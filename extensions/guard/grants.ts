import type { Hub } from "../../lib/hub/hub.ts";
import type { AllowEntry } from "./approvals.ts";

/** The session entry that holds a yes for this conversation. */
export const GRANTS = "belay-guard-grant";

/** This conversation's approvals, with those of the Pi that started this one. */
export function grantsIn({ ctx, inherited }: Hub): AllowEntry[] {
  const own = ctx.sessionManager
    .getEntries()
    .flatMap((entry) => (entry.type === "custom" && entry.customType === GRANTS ? (entry.data as AllowEntry[]) : []));
  return [...((inherited[GRANTS] as AllowEntry[] | undefined) ?? []), ...own];
}
