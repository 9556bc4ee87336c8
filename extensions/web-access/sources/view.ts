/** One call of `web_search` or `web_fetch`, as the page lists it. */
export interface Source {
  id: number;
  at: number;
  kind: "search" | "fetch";
  /** The query or the URL. */
  target: string;
  outcome: "ok" | "failed" | "refused" | "blocked" | "stopped";
  summary: string;
  caller: "agent" | "subagent";
}

/** What the model was given. */
export interface CallResult {
  text: string;
  /** A `data:` URL. */
  image: string | null;
}

export interface SourcesState {
  /** Newest first. */
  sources: Source[];
  retention: { days: number; calls: number };
}
