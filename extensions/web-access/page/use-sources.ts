import { useState } from "preact/hooks";
import { type Failure, get } from "../../../lib/web/api.ts";
import { type Connection, useLive, usePolling } from "../../../lib/web/use-live.ts";
import type { SourcesState } from "../sources/view.ts";

/** Subagents and other sessions write to the store without telling this Pi, so the page polls. */
const POLL_MS = 1500;

export function useSources(): { state?: SourcesState; failure?: Failure; connection: Connection } {
  const [state, setState] = useState<SourcesState>();
  const [failure, setFailure] = useState<Failure>();
  const sync = (): void => void get<SourcesState>("state").then(setState, setFailure);
  const connection = useLive({ sync, events: {} });
  usePolling(connection, () => document.hidden || sync(), POLL_MS);
  return { state, failure, connection };
}
