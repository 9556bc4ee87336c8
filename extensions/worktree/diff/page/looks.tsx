import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Failure, post } from "../../../../lib/web/api.ts";
import { FailureText, Notice, Time } from "../../../../lib/web/frame.tsx";
import { useAction } from "../../../../lib/web/use-action.ts";
import type { ChangedFile, FileVersion } from "../view.ts";
import type { Client } from "./threads.tsx";

/** Files that come into view within this time are reported in one request. */
const REPORT_MS = 500;

interface LookState {
  isViewed(file: ChangedFile): boolean;
  setViewed(file: FileVersion, viewed: boolean): void;
  /** That version is on the screen, so it is not new on the next visit. */
  noteShown(file: FileVersion): void;
  /** Why a tick was not kept. */
  failure: Failure | undefined;
}

export function isFresh({ look }: ChangedFile): boolean {
  return look === "new" || look === "changed";
}

/** A reload is no new visit, and keeps the marks. */
function isReload(): boolean {
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return navigation?.type === "reload";
}

export function useLooks(client: Client): LookState {
  const latest = useRef(client);
  latest.current = client;
  const [failure, setFailure] = useState<Failure>();
  /** Ticks that Pi has not confirmed yet. */
  const [ticks] = useState(new Map<string, { version: string; viewed: boolean }>());
  const [, redraw] = useState({});
  const [shown] = useState(new Map<string, string>());
  // In order, or what this visit shows could count for the one before.
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const inTurn = (work: () => Promise<unknown>, onFailure = (_: Failure): void => {}): void => {
    queue.current = queue.current.then(work).catch(onFailure);
  };
  const report = (): void => {
    // A tab in the background shows nobody anything.
    if (document.hidden || shown.size === 0 || latest.current.ended) return;
    const files = [...shown].map(([path, version]) => ({ path, version }));
    shown.clear();
    inTurn(() => post("looks/shown", { files }));
  };
  useEffect(() => {
    if (!isReload() || !client.state.lastLook) inTurn(() => latest.current.send("looks/visit"));
    document.addEventListener("visibilitychange", report);
    return () => document.removeEventListener("visibilitychange", report);
  }, []);

  for (const { path, version, look } of client.state.files) {
    const tick = ticks.get(path);
    if (tick && (tick.version !== version || tick.viewed === (look === "viewed"))) ticks.delete(path);
  }
  return {
    failure,
    isViewed: ({ path, look }) => ticks.get(path)?.viewed ?? look === "viewed",
    setViewed: ({ path, version }, viewed) => {
      ticks.set(path, { version, viewed });
      shown.delete(path);
      setFailure(undefined);
      redraw({});
      inTurn(
        () => latest.current.send("looks/viewed", { path, version, viewed }),
        (error) => {
          ticks.delete(path);
          setFailure(error);
        },
      );
    },
    noteShown: ({ path, version }) => {
      shown.set(path, version);
      setTimeout(report, REPORT_MS);
    },
  };
}

export function LookBadge({ file }: { file: ChangedFile }): JSX.Element | null {
  if (!isFresh(file)) return null;
  return (
    <span class="badge fresh" title="Since your last look">
      {file.look}
    </span>
  );
}

interface Props {
  client: Client;
  onlyNew: boolean;
  onOnlyNew(onlyNew: boolean): void;
}

export function LookNotice({ client, onlyNew, onOnlyNew }: Props): JSX.Element | null {
  const { files, lastLook } = client.state;
  const { busy, failure, run } = useAction();
  const amount = (wanted: ChangedFile["look"]): number => files.filter(({ look }) => look === wanted).length;
  const amounts = { changed: amount("changed"), new: amount("new"), "no longer in the diff": lastLook?.gone.length };
  const parts = Object.entries(amounts).flatMap(([what, many]) => (many ? `${many.toLocaleString()} ${what}` : []));
  if (!lastLook || parts.length === 0 || client.ended) return null;
  const markSeen = async (): Promise<void> => {
    await client.send("looks/all", { files: files.map(({ path, version }) => ({ path, version })) });
    onOnlyNew(false);
  };
  return (
    <Notice tone="info">
      <span class="grow last-look" title={lastLook.gone.join("\n")}>
        Files since your last look (<Time at={lastLook.at} />
        ): <strong>{parts.join(", ")}</strong>
      </span>
      {files.some(isFresh) && (
        <button type="button" onClick={() => onOnlyNew(!onlyNew)}>
          {onlyNew ? "Show everything" : "Show only what is new"}
        </button>
      )}
      <button type="button" disabled={busy} onClick={() => run(markSeen)}>
        Mark as seen
      </button>
      <FailureText failure={failure} />
    </Notice>
  );
}
