import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useDraft } from "../../../../lib/web/review/drafts.ts";
import type { ChangedFile } from "../view.ts";
import { forgetTarget, type Target } from "./target.ts";
import { type Client, NewComment, type Thread } from "./threads.tsx";

/** Whether the person is writing a comment on the file, or a reply or an edit in one of its threads. */
export function hasOpenBox({ drafts }: Client, path: string, threads: Thread[]): boolean {
  const inThreads = threads.flatMap(({ first, replies }) => [
    `reply:${first.id}`,
    ...[first, ...replies].map(({ id }) => `edit:${id}`),
  ]);
  return [`target:${path}`, ...inThreads].some((slot) => drafts.get(slot) !== undefined);
}

/**
 * Hands each new comment whose file has moved to that file, and returns the paths of those that have no file left. It
 * does so before the cards are drawn, so that no key is typed while there is no box.
 */
export function useStrayBoxes({ drafts, state: { files } }: Client): string[] {
  /** By path: the last list of files that had it. */
  const [lastListed] = useState(new Map<string, ChangedFile[]>());
  for (const { path } of files) lastListed.set(path, files);
  return drafts.own().flatMap(({ slot, value }) => {
    const path = /^target:(.+)/s.exec(slot)?.[1];
    if (path === undefined || lastListed.get(path) === files) return [];
    const target = value as Target;
    const moved = movedTo(path, lastListed.get(path) ?? [], files);
    if (moved === undefined || drafts.get(`target:${moved}`)) return path;
    drafts.set(`new:${moved}`, drafts.get(`new:${path}`), false);
    drafts.set(`target:${moved}`, { ...target, id: target.id ?? path, hasMoved: true }, false);
    for (const old of [`new:${path}`, slot]) drafts.set(old, undefined, false);
    return [];
  });
}

/** A file is known by its path in the base or, if it has none, by its content. */
function movedTo(path: string, before: ChangedFile[], now: ChangedFile[]): string | undefined {
  const { from = path, version } = before.find((file) => file.path === path) ?? {};
  const known = new Set(before.map((file) => file.path));
  const arrivals = now.filter((file) => !known.has(file.path));
  const same = arrivals.find((file) => (file.from ?? file.path) === from);
  return (same ?? arrivals.find((file) => file.version === version))?.path;
}

/** A new comment whose file has left the diff. */
export function StrayBox({ client, path }: { client: Client; path: string }): JSX.Element | null {
  const [target, setTarget] = useDraft<Target>(client, `target:${path}`);
  if (!target) return null;
  const onDone = (): void => {
    forgetTarget(target);
    setTarget(undefined);
  };
  return <NewComment client={client} path={path} target={target} isStray onDone={onDone} />;
}
