import type { Session } from "../../lib/hub/session.ts";
import type { AllowEntry } from "./rules/finding.ts";

/** The session entry that holds a yes for this conversation. */
export const GRANTS = "belay-guard-grant";

declare module "../../lib/conversation/subagent.ts" {
  interface SubagentContext {
    approvals?: AllowEntry[];
  }
}

/** This conversation's approvals, with those of the Pi that started this one. */
export function approvalsIn({ ctx, subagent }: Session): AllowEntry[] {
  const own = ctx.sessionManager
    .getEntries()
    .flatMap((entry) => (entry.type === "custom" && entry.customType === GRANTS ? (entry.data as AllowEntry[]) : []));
  return [...(subagent?.approvals ?? []), ...own];
}
