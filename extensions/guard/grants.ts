import type { Hub } from "../../lib/hub/hub.ts";
import type { Grant } from "./approvals.ts";

/** The session entry that holds a yes for this conversation. */
export const GRANTS = "belay-guard-grant";

/** This conversation's approvals, with those of the Pi that started this one. */
export function grantsIn({ ctx, inherited }: Hub): Grant[] {
  const own = ctx.sessionManager
    .getEntries()
    .flatMap((entry) => (entry.type === "custom" && entry.customType === GRANTS ? (entry.data as Grant[]) : []));
  return [...((inherited[GRANTS] as Grant[] | undefined) ?? []), ...own];
}
