import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { customData } from "../../lib/conversation/entries.ts";
import type { Status } from "./view.ts";

/** The session entry that notes a background call, and the message that brings its result. */
export const CALL_ENTRY = "belay-subagent-errand";
export const RESULT_MESSAGE = "belay-subagent-result";

export interface BackgroundCall {
  runs: string[];
  chain: boolean;
}

export interface ReportDetails {
  lines: { status: Status; text: string }[];
  /** In a background result, the id of the call's first run. Sessions store it under this name. */
  errand?: string;
}

/** The background calls whose results have not reached the conversation. */
export function undeliveredCalls(branch: SessionEntry[]): BackgroundCall[] {
  const answered = branch.flatMap((entry) =>
    entry.type === "custom_message" && entry.customType === RESULT_MESSAGE
      ? (entry.details as ReportDetails).errand
      : [],
  );
  return customData<BackgroundCall>(branch, CALL_ENTRY).filter(({ runs }) => !answered.includes(runs[0]));
}
