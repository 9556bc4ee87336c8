import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Session } from "../../lib/hub/session.ts";

/** Holds a step's id, so that a step which has expired is missed. */
export const STEP_ENTRY = "belay-checkpoint";
/** Holds the id of a rewind that is about to change files. */
export const REWIND_ENTRY = "belay-rewind";
/** Tells the model what a rewind did. One follows each such entry, unless Pi was killed between the two. */
export const REWIND_MESSAGE = "belay-rewound";
/** Marks where the conversation was before a rewind. */
export const RETURN_ENTRY = "belay-rewound-from";

declare module "../../lib/conversation/subagent.ts" {
  interface SubagentContext {
    /** The parent's workspace, and the reply to which the subagent's changes there belong. */
    checkpoint?: { root: string; key: string };
  }
}

/** Names an entry in every session that has it. A fork keeps both parts, and the id alone is short. */
export function keyOf({ id, timestamp }: SessionEntry): string {
  return `${id}-${Date.parse(timestamp)}`;
}

/** The key of the reply whose calls are running. */
export function currentReply({ subagent, ctx }: Session): string {
  if (subagent?.checkpoint) return subagent.checkpoint.key;
  const { sessionManager } = ctx;
  for (let entry = sessionManager.getLeafEntry(); entry; entry = sessionManager.getEntry(entry.parentId ?? "")) {
    if (entry.type === "message" && entry.message.role === "assistant") return keyOf(entry);
  }
  return "none";
}

/** The rewind that a killed Pi did not finish. */
export function unfinishedRewind(branch: SessionEntry[]): string | undefined {
  const last = branch.findLast(
    (entry) => "customType" in entry && [REWIND_ENTRY, REWIND_MESSAGE].includes(entry.customType),
  );
  return last?.type === "custom" ? String(last.data) : undefined;
}
