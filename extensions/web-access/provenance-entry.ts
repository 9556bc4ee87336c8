import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export const PROVENANCE_ENTRY = "belay-web";

/** One session entry about where URLs came from. None reaches the model. */
export interface ProvenanceEntry {
  /** The words of one prompt that may be URLs. */
  typed?: string;
  /** Links that a result or a page showed to the model. */
  given?: string[];
  /** A query, or a URL that the model composed. */
  sent?: string;
  /** A host that the person said yes to. */
  approved?: string;
}

/** A subagent's prompt was written by a model. */
export function isSubagent(): boolean {
  return (process.env.PI_BELAY_DEPTH ?? "0") !== "0";
}

/** This runs before every prompt, so it only saves the words that may be URLs. They are parsed when a fetch needs them. */
export function noteTyped(text: string, pi: ExtensionAPI): void {
  if (isSubagent()) return;
  const typed = text
    .split(/\s+/)
    .filter((word) => /\w[.:][\w/]/.test(word))
    .join(" ");
  if (typed) pi.appendEntry<ProvenanceEntry>(PROVENANCE_ENTRY, { typed });
}
