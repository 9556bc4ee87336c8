import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { DiffLine, FileDiff } from "../../../../lib/changes/view.ts";
import { DiffLines } from "../../../../lib/web/diff-lines.tsx";
import { FailureText } from "../../../../lib/web/frame.tsx";
import { useFetched } from "../../../../lib/web/use-fetched.ts";
import type { ChangedFile, Images, Lines, VersionedDiff } from "../view.ts";
import { ImagePair } from "./images.tsx";
import { useKeptFocus } from "./kept-focus.ts";
import { markPicked } from "./picking.ts";
import { type Place, placeOf, type Target } from "./target.ts";
import { Card, type Client, type Thread } from "./threads.tsx";

/** What a file's card and its lines both draw. */
export interface FileProps {
  client: Client;
  file: ChangedFile;
  threads: Thread[];
  activeId: string | undefined;
  split: boolean;
}

interface Props extends FileProps {
  /** Only what has changed since the last look. */
  isSince: boolean;
  target?: Target;
  composer(place?: Place): JSX.Element | undefined;
  onDrawn(answer: VersionedDiff): void;
  onRevert?(version: string, hunk: number): void;
}

/** A file's diff, with the threads on its lines. */
export function FileLines(props: Props): JSX.Element {
  const { client, file, threads, activeId, split, isSince, target, composer, onDrawn, onRevert } = props;
  const query = `path=${encodeURIComponent(file.path)}`;
  const [answer, failure] = useFetched<VersionedDiff>(
    `file?${query}${isSince ? `&since=${file.since}` : ""}`,
    file.version,
  );
  const mayBeImage =
    answer && (/\.svg$/i.test(file.path) || answer.diff.kind !== "text" || isOnlyMoved(file, answer.diff));
  const [images] = useFetched<Images>(mayBeImage ? `file/images?${query}` : undefined, file.version);
  /** By thread: its lines in the diff that is drawn. The threads of a newer version come before its diff does. */
  const [places] = useState(new Map<string, Lines | null>());
  const isActive = answer !== undefined && threads.some(({ first }) => first.id === activeId);
  useEffect(() => {
    if (isActive) document.getElementById(`thread-${activeId}`)?.scrollIntoView({ block: "center" });
  }, [isActive, activeId]);
  useLayoutEffect(() => void (answer && onDrawn(answer)), [answer]);
  useLayoutEffect(markPicked);
  useKeptFocus();
  const { side = "after", start } = target ?? {};
  const picked = useMemo(
    () => (answer && target?.start && !(answer.isSince && side === "before") ? placeOf(target, answer) : undefined),
    [answer, target],
  );
  const box = start ? composer(picked) : undefined;
  if (!answer) {
    return (
      <div class="unloaded" style={{ "--lines": failure ? 0 : (file.added ?? 0) + (file.removed ?? 0) + 6 }}>
        {box && <div class="discussion">{box}</div>}
        <FailureText failure={failure} />
      </div>
    );
  }

  const { diff, version, isSince: isDrawnSince } = answer;
  const hunks = diff.kind === "text" ? diff.hunks : [];
  const byNumber = new Map<string, DiffLine>();
  for (const line of hunks.flat()) {
    byNumber.set(`after ${line.after}`, line);
    if (!isDrawnSince) byNumber.set(`before ${line.before}`, line);
  }
  /** What has no line here goes above them all. */
  const under = new Map<DiffLine | undefined, JSX.Element[]>();
  const attach = (line: DiffLine | undefined, key: string, content: JSX.Element): void => {
    const box = (
      <div key={key} class="discussion">
        {content}
      </div>
    );
    under.set(line, [...(under.get(line) ?? []), box]);
  };
  for (const thread of threads.filter(({ first }) => first.lines)) {
    const { id, lines } = thread.first;
    if (version === file.version || !places.has(id)) places.set(id, lines);
    const place = places.get(id);
    attach(
      byNumber.get(`${place?.side} ${place?.end}`),
      id,
      <Card client={client} thread={thread} activeId={activeId} />,
    );
  }
  if (box) attach(picked && byNumber.get(`${side} ${picked.end}`), "new", box);
  const isPicked = ({ [side]: number = 0 }: DiffLine): boolean =>
    picked !== undefined && number >= picked.start && number <= picked.end;
  const starts =
    onRevert && !isDrawnSince && file.kind !== "deleted" && !/added|untracked/.test(file.kind)
      ? hunkStarts(hunks)
      : undefined;
  const revertButton = (line: DiffLine): JSX.Element | undefined => {
    const hunk = starts?.get(line);
    if (hunk === undefined) return undefined;
    const label = `Revert the hunk at ${line.before ? `old line ${line.before}` : `line ${line.after}`}`;
    return (
      <button
        type="button"
        class="quiet revert-hunk"
        aria-label={label}
        title={label}
        // By the second click of a double click, another hunk may be under the pointer.
        onClick={({ detail }) => detail <= 1 && onRevert?.(version, hunk)}
      >
        Revert
      </button>
    );
  };
  const pictures = mayBeImage && (images?.before || images?.after) ? images : undefined;
  const isAllSaid = pictures && !diff.mode && diff.kind !== "text";
  return (
    <>
      <div>{under.get(undefined)}</div>
      {isSince !== Boolean(isDrawnSince) && <FailureText failure={failure} />}
      {isDrawnSince && <p class="since">Only what has changed since your last look.</p>}
      {pictures && <ImagePair path={file.path} images={pictures} />}
      {!isAllSaid && (
        <DiffLines
          diff={diff}
          split={split}
          below={(line) => under.get(line) ?? []}
          beside={revertButton}
          keeps={isPicked}
        />
      )}
    </>
  );
}

function isOnlyMoved({ kind }: ChangedFile, diff: FileDiff): boolean {
  return kind === "renamed" && diff.kind === "text" && diff.hunks.length === 0;
}

/** The first line of each run of changed lines, with the number by which that run is reverted. */
function hunkStarts(hunks: DiffLine[][]): Map<DiffLine, number> {
  const firsts = hunks.flatMap((hunk) =>
    hunk.filter(({ kind }, at) => kind !== "same" && (hunk[at - 1]?.kind ?? "same") === "same"),
  );
  return new Map(firsts.map((line, at) => [line, at]));
}
