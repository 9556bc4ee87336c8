import type { Entry, OutcomeEvent } from "../audit/entry.ts";

/** `allowed` is a verdict that has no outcome of its own: the sandbox's, or one of release 0.1.0. */
export type Status = OutcomeEvent["outcome"] | "running" | "allowed";

/** One line of the timeline. A call's verdict and its outcome make one. */
export interface Row {
  entry: Entry;
  /** Present on a call, and on a verdict of the sandbox. */
  status?: Status;
  outcome?: OutcomeEvent;
  /** For a connection, the command that made it. */
  command?: string;
}

/** `lost` are the calls whose Pi ended before they did. */
export function rowsOf(entries: Entry[], lost: string[]): Row[] {
  const rows: Row[] = [];
  const calls = new Map<string | undefined, Row>();
  for (const entry of entries) {
    if (entry.type === "verdict") {
      const during = calls.get(entry.during)?.entry;
      const command = during?.type === "verdict" ? during.detail : undefined;
      const row = { entry, status: statusBeforeOutcome(entry, lost), command };
      if (entry.call) calls.set(entry.call, row);
      rows.push(row);
    } else if (entry.type === "outcome") {
      const ended = { status: entry.outcome, outcome: entry };
      const row = calls.get(entry.call);
      if (row) Object.assign(row, ended);
      else rows.push({ entry, ...ended });
    } else rows.push({ entry });
  }
  return rows;
}

function statusBeforeOutcome({ verdict, call }: Entry & { type: "verdict" }, lost: string[]): Status {
  if (verdict === "deny") return "refused";
  if (!call) return "allowed";
  return lost.includes(call) ? "unknown" : "running";
}
