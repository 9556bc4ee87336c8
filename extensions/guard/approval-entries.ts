import { customData } from "../../lib/conversation/entries.ts";
import type { Session } from "../../lib/hub/session.ts";
import type { AllowEntry } from "./rules/finding.ts";

/** The session entry that holds a yes for this conversation. */
export const APPROVAL_ENTRY = "belay-guard-grant";

declare module "../../lib/conversation/subagent.ts" {
  interface SubagentContext {
    approvals?: AllowEntry[];
  }
}

/** This conversation's approvals, with those of the Pi that started this one. */
export function approvalsIn({ ctx, subagent }: Session): AllowEntry[] {
  return [
    ...(subagent?.approvals ?? []),
    ...customData<AllowEntry[]>(ctx.sessionManager.getEntries(), APPROVAL_ENTRY).flat(),
  ];
}
