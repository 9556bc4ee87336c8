import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export const FACT_ENTRY = "belay-web";

/** One session entry about where URLs came from. None reaches the model. */
export interface Fact {
  /** The words of one prompt that may be URLs. */
  typed?: string;
  given?: string[];
  sent?: string;
  /** A host that the person said yes to. */
  approved?: string;
}

/** A subagent's prompt was written by a model. */
export function isSubagent(): boolean {
  return (process.env.PI_BELAY_DEPTH ?? "0") !== "0";
}

/** This runs before every prompt, so it only sets words aside. They are parsed when a fetch needs them. */
export function noteTyped(text: string, pi: ExtensionAPI): void {
  if (isSubagent()) return;
  const typed = text
    .split(/\s+/)
    .filter((word) => /\w[.:][\w/]/.test(word))
    .join(" ");
  if (typed) pi.appendEntry<Fact>(FACT_ENTRY, { typed });
}
