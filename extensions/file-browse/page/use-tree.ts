import { useMemo, useRef, useState } from "preact/hooks";
import type { ChangeKind } from "../../../lib/changes/view.ts";
import { useFetched } from "../../../lib/web/use-fetched.ts";
import { type Connection, useLive } from "../../../lib/web/use-live.ts";
import type { ChangesEvent, GitState, RootInfo } from "../view.ts";
import { foldersOf } from "./urls.ts";
import { goTo } from "./use-visit.ts";

/** The working tree as the page knows it. */
export interface LiveTree {
  connection: Connection;
  rootInfo: RootInfo | undefined;
  git: GitState | undefined;
  lastEvent: ChangesEvent | undefined;
  /** Differs after a change to this file, or to what this folder lists. */
  versionOf(path: string): string;
  /** Differs after a change to any file that is searched. */
  textVersion: string;
  /** Differs after such a file was made or removed. */
  namesVersion: string;
  changeOf(path: string): ChangeKind | undefined;
  holdsChanges(folder: string): boolean;
  isIgnored(path: string): boolean;
}

export function useTree(): LiveTree {
  const [changeCounts] = useState(() => new Map<string, number>());
  // `version` counts every event. `epoch` counts those after which any path may have changed.
  const [{ version, epoch }, set] = useState({ version: 0, epoch: 0 });
  const [lastEvent, setLastEvent] = useState<ChangesEvent>();
  // A build or a log that writes all the time must not keep a search running.
  const isIgnored = useRef<LiveTree["isIgnored"]>(() => false);
  const [edits, setEdits] = useState(0);
  const connection = useLive({
    sync: () => set((was) => ({ version: was.version + 1, epoch: was.epoch + 1 })),
    events: {
      changes: (event: ChangesEvent) => {
        for (const path of event.paths.flatMap((each) => [each, foldersOf(each).at(-1) ?? ""])) {
          changeCounts.set(path, (changeCounts.get(path) ?? 0) + 1);
        }
        if (!event.paths.every((path) => isIgnored.current(path))) setEdits((was) => was + 1);
        setLastEvent(event);
        set((was) => ({ version: was.version + 1, epoch: was.epoch + Number(event.more) }));
      },
      go: ({ fragment }: { fragment: string }) => goTo(fragment),
    },
  });
  const [rootInfo] = useFetched<RootInfo>("state", epoch);
  // Waits for the stream to open, so that one `git status` serves both.
  const [git] = useFetched<GitState>(version > 0 ? "status" : undefined, version);
  const { madeOrRemoved, ...marks } = useMemo(() => {
    const changes = new Map(git?.changes.map(({ path, kind }) => [path, kind]));
    const folders = new Set([...changes.keys()].flatMap(foldersOf));
    const ignored = new Set(git?.ignored);
    return {
      madeOrRemoved: JSON.stringify(git?.changes.filter(({ kind }) => kind !== "modified")),
      changeOf: (path: string) => changes.get(path),
      holdsChanges: (folder: string) => folders.has(folder),
      isIgnored: (path: string) => [...foldersOf(path), path].some((each) => ignored.has(each)),
    };
  }, [git]);
  isIgnored.current = marks.isIgnored;
  const textVersion = `${epoch} ${edits}`;
  const namesVersion = git?.tracked ? `${epoch} ${git.head} ${madeOrRemoved}` : textVersion;
  return {
    connection,
    textVersion,
    namesVersion,
    rootInfo,
    git,
    lastEvent,
    ...marks,
    versionOf: (path) => `${epoch} ${changeCounts.get(path)}`,
  };
}
