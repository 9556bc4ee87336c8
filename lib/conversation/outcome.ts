import type { CallEnd } from "../pi/call-end.ts";

/** How the gate, and each of the pack's tools, starts the text of a refusal. */
export const REFUSED = "Refused: ";
/** The gate answers for a missing file with the system's own error. */
const FILE_ERROR = /^E[A-Z]+: /;

/** What became of a call. `/guard` and `/sources` both go by this, so they agree. */
export interface Outcome {
  /** The gate `refused` a call. One that was `blocked` was held back elsewhere, wholly or in part. */
  outcome: "ran" | "failed" | "refused" | "blocked" | "stopped";
  /** Whether the tool was started. */
  started: boolean;
  exitCode?: number;
  /** Neither redacted nor bounded. */
  reason?: string;
}

/** `blocks` are the reasons that were given while it ran. They count even if it went on to succeed. */
export function outcomeOf(end: CallEnd, blocks: readonly string[] = []): Outcome {
  const { ran: started, error, exitCode, isAborted, isMalformed } = end;
  const as = (outcome: Outcome["outcome"], reason?: string): Outcome => ({ outcome, started, exitCode, reason });
  if (blocks.length > 0) return as("blocked", [...new Set(blocks)].join("\n"));
  if (error === undefined) return as("ran");
  if (exitCode !== undefined) return as("failed");
  if (error.startsWith(REFUSED)) return as(started ? "blocked" : "refused", gistOf(error));
  if (isAborted) return as("stopped");
  if (started || isMalformed || FILE_ERROR.test(error)) return as("failed", gistOf(error));
  return as("blocked", `An extension blocked it: ${gistOf(error)}`);
}

/** An error's first line or, where that only leads up to more, its first paragraph. */
export function gistOf(error: string): string {
  const text = (error.startsWith(REFUSED) ? error.slice(REFUSED.length) : error).trim();
  const [line = ""] = text.split("\n", 1);
  if (!line.endsWith(":")) return line;
  const [paragraph = ""] = text.split("\n\n", 1);
  return paragraph.replace(/^<\/?outside\b.*>$/gm, "").trim();
}
