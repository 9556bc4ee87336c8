import { useEffect, useState } from "preact/hooks";

export type Connection =
  | { state: "connecting" | "live" | "lost" | "crowded" }
  /** `reason` is the server's, or "gone" when the link was found dead. */
  | { state: "ended"; reason: string };

export interface Listeners {
  /** Fetch everything again: the stream has just opened, and what came before it was missed. */
  sync(): void;
  events: Record<string, (data: never) => void>;
}

/** More than two of the server's heartbeats. */
const SILENCE_MS = 50_000;
const FIRST_SYNC_MS = 1500;
const MAX_RETRY_MS = 5000;

/** The mount's event stream, reopened whenever it is lost. `listeners` is read once. */
export function useLive(listeners: Listeners): Connection {
  const [connection, setConnection] = useState<Connection>({ state: "connecting" });
  useEffect(() => follow(listeners, setConnection), []);
  return connection;
}

function follow({ sync, events }: Listeners, report: (connection: Connection) => void): () => void {
  let source: EventSource | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let delay = 250;
  // Some tunnels buffer the stream. The page must load even so.
  const firstSync = setTimeout(sync, FIRST_SYNC_MS);

  const stop = (): void => {
    source?.close();
    clearTimeout(timer);
  };
  const resetSilenceTimer = (): void => {
    clearTimeout(timer);
    timer = setTimeout(onLost, SILENCE_MS);
  };
  const onLost = async (): Promise<void> => {
    stop();
    // An EventSource does not say why it failed.
    const answer = await fetch("events", { method: "HEAD", signal: AbortSignal.timeout(2000) }).catch(() => undefined);
    if (answer?.status === 404) return report({ state: "ended", reason: "gone" });
    report({ state: answer?.status === 429 ? "crowded" : "lost" });
    delay = Math.min(delay * 2, MAX_RETRY_MS);
    timer = setTimeout(connect, delay);
  };
  const connect = (): void => {
    source = new EventSource("events");
    source.onerror = onLost;
    resetSilenceTimer();
    source.addEventListener("ping", resetSilenceTimer);
    source.addEventListener("ready", () => {
      clearTimeout(firstSync);
      delay = 250;
      report({ state: "live" });
      sync();
    });
    source.addEventListener("ended", ({ data }) => {
      stop();
      report({ state: "ended", reason: JSON.parse(data).reason });
    });
    for (const [name, listener] of Object.entries(events)) {
      source.addEventListener(name, ({ data }) => listener(JSON.parse(data) as never));
    }
  };

  connect();
  return stop;
}
