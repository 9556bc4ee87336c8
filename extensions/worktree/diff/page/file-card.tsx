import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { DiffLine } from "../../../../lib/changes/view.ts";
import { ChangeMark, DiffLines } from "../../../../lib/web/diff-lines.tsx";
import { FailureText } from "../../../../lib/web/frame.tsx";
import { questionStatus } from "../../../../lib/web/review/agent.tsx";
import { focusComposer } from "../../../../lib/web/review/composer.tsx";
import { useDraft } from "../../../../lib/web/review/drafts.ts";
import { useAction } from "../../../../lib/web/use-action.ts";
import { useFetched } from "../../../../lib/web/use-fetched.ts";
import type { ChangedFile, VersionedDiff } from "../view.ts";
import { pick, pickByPointer, pickedIn } from "./picking.ts";
import { Card, type Client, NewComment, type Target, type Thread } from "./threads.tsx";

const GENERATED = /(?:^|\/)(?:package-lock\.json|pnpm-lock\.yaml|go\.sum|[^/]*\.lock|[^/]*\.min\.(?:js|css))$/;

interface Props {
  client: Client;
  file: ChangedFile;
  threads: Thread[];
  activeId: string | undefined;
  split: boolean;
  viewed: boolean;
  onViewed(viewed: boolean): void;
}

export function idOf(path: string): string {
  return `file-${encodeURIComponent(path)}`;
}

export function Counts({ added, removed }: { added?: number; removed?: number }): JSX.Element {
  return (
    <span class="counts">
      {added ? <ins>+{added.toLocaleString()}</ins> : null}
      {removed ? <del>−{removed.toLocaleString()}</del> : null}
    </span>
  );
}

/** Drawn again only when something that it shows has changed. */
export function FileCard(props: Props): JSX.Element {
  const { client, file, threads, activeId, split, viewed } = props;
  const active = threads.some(({ first }) => first.id === activeId) && activeId;
  const questions = threads.map(({ first }) => client.isLive && questionStatus(client.state.agent, first.id));
  const shown = JSON.stringify([file, threads, questions, active, split, viewed, client.ended, client.state.you.name]);
  return useMemo(() => <File {...props} />, [shown]);
}

function File(props: Props): JSX.Element {
  const { client, file, threads, activeId, viewed, onViewed } = props;
  const { path, from, kind, withheld, added = 0, removed = 0 } = file;
  const isHidden = withheld !== undefined && client.state.role !== "owner";
  const section = useRef<HTMLElement>(null);
  const [target, setTarget] = useDraft<Target>(client, `target:${path}`);
  const [expanded, setExpanded] = useState<boolean>();
  const [near, setNear] = useState(false);
  const isActive = threads.some(({ first }) => first.id === activeId);
  const isOpen = expanded ?? (!viewed && (threads.length > 0 || !GENERATED.test(path)));
  useEffect(() => setExpanded(undefined), [viewed]);
  useEffect(() => void (isActive && setExpanded(true)), [isActive, activeId]);
  useEffect(() => {
    const root = section.current?.closest("main");
    const observer = new IntersectionObserver((seen) => seen.some((each) => each.isIntersecting) && setNear(true), {
      root,
      rootMargin: "1200px",
    });
    if (section.current) observer.observe(section.current);
    return () => observer.disconnect();
  }, []);

  const version = useRef<string>(undefined);
  const startComment = (): void => {
    const lines = section.current && pickedIn(section.current);
    setTarget(lines ? { ...lines, version: version.current } : {});
    setExpanded(true);
    focusComposer(`#${CSS.escape(idOf(path))} .new-comment`);
  };
  const composer = target && (
    <NewComment
      client={client}
      path={path}
      target={target}
      onDone={() => {
        setTarget(undefined);
        pick(undefined);
      }}
    />
  );
  const onFile = threads.filter(({ first }) => !first.lines);
  const open = threads.filter(({ first }) => !first.resolved).length;

  return (
    <section
      ref={section}
      class="file"
      id={idOf(path)}
      aria-label={path}
      onPointerDown={(event) => client.ended || pickByPointer(event, startComment)}
    >
      <header class="row">
        <button type="button" class="quiet fold" aria-expanded={isOpen} onClick={() => setExpanded(!isOpen)}>
          <ChangeMark kind={kind} />
          <code>
            {from && <span class="muted">{from} → </span>}
            {path}
          </code>
        </button>
        <Counts {...file} />
        {open > 0 && <span class="badge info">{open} open</span>}
        {withheld && <span class="badge warning">withheld</span>}
        <span class="grow" />
        {!client.ended && (
          <button type="button" class="quiet" name="comment" onClick={startComment}>
            Comment
          </button>
        )}
        <label>
          <input type="checkbox" name="viewed" checked={viewed} onChange={() => onViewed(!viewed)} /> Viewed
        </label>
      </header>
      {isOpen && (onFile.length > 0 || (target && !target.start)) && (
        <div class="discussion">
          {onFile.map((thread) => (
            <Card key={thread.first.id} client={client} thread={thread} activeId={activeId} />
          ))}
          {!target?.start && composer}
        </div>
      )}
      {isOpen && withheld && <WithheldNotice client={client} file={file} />}
      {isOpen &&
        !isHidden &&
        (near || isActive ? (
          <Lines {...props} target={target} composer={composer} onVersion={(shown) => (version.current = shown)} />
        ) : (
          <div class="unloaded" style={{ "--lines": added + removed + 6 }} />
        ))}
    </section>
  );
}

function WithheldNotice({ client, file: { path, version, withheld } }: Pick<Props, "client" | "file">): JSX.Element {
  const { busy, failure, run } = useAction();
  if (client.state.role !== "owner")
    return (
      <p class="withheld muted">This file may hold secrets, so its lines are not shown. The owner can show them.</p>
    );
  return (
    <div class="withheld row">
      <span class="grow">Reviewers see only this file's name, since {withheld}.</span>
      {!client.ended && (
        <button type="button" disabled={busy} onClick={() => run(() => client.send("share/file", { path, version }))}>
          Show it to reviewers
        </button>
      )}
      <FailureText failure={failure} />
    </div>
  );
}

function Lines(
  props: Props & { target?: Target; composer?: JSX.Element; onVersion(version: string): void },
): JSX.Element {
  const { client, file, threads, activeId, split, target, composer, onVersion } = props;
  const [answer, failure] = useFetched<VersionedDiff>(`file?path=${encodeURIComponent(file.path)}`, file.version);
  const isActive = answer !== undefined && threads.some(({ first }) => first.id === activeId);
  useEffect(() => {
    if (isActive) document.getElementById(`thread-${activeId}`)?.scrollIntoView({ block: "center" });
  }, [isActive, activeId]);
  if (!answer) {
    return (
      <div class="unloaded" style={{ "--lines": failure ? 0 : (file.added ?? 0) + (file.removed ?? 0) + 6 }}>
        <FailureText failure={failure} />
      </div>
    );
  }
  onVersion(answer.version);

  const byLine = new Map<string, Thread[]>();
  for (const thread of threads) {
    const key = `${thread.first.lines?.side} ${thread.first.lines?.end}`;
    byLine.set(key, [...(byLine.get(key) ?? []), thread]);
  }
  const composerLine = target?.start ? lineOf(target, answer) : undefined;
  const below = (line: DiffLine): JSX.Element | undefined => {
    const here = [byLine.get(`before ${line.before}`) ?? [], byLine.get(`after ${line.after}`) ?? []].flat();
    if (here.length === 0 && line !== composerLine) return undefined;
    return (
      <div class="discussion">
        {here.map((thread) => (
          <Card key={thread.first.id} client={client} thread={thread} activeId={activeId} />
        ))}
        {line === composerLine && composer}
      </div>
    );
  };
  return (
    <>
      {target?.start && !composerLine && <div class="discussion">{composer}</div>}
      <DiffLines diff={answer.diff} split={split} below={below} />
    </>
  );
}

/** The line under which the form stands. After an edit, that is the nearest one that reads the same. */
function lineOf(
  { side = "after", end = 0, last, version }: Target,
  { diff, version: now }: VersionedDiff,
): DiffLine | undefined {
  const lines = diff.kind === "text" ? diff.hunks.flat().filter((line) => line[side]) : [];
  if (version === now) return lines.find((line) => line[side] === end);
  const reader = document.createElement("template");
  const readsTheSame = ({ html }: DiffLine): boolean =>
    Object.assign(reader, { innerHTML: html }).content.textContent === last;
  const distance = (line: DiffLine): number => Math.abs((line[side] ?? 0) - end);
  const nearest = lines.sort((one, other) => distance(one) - distance(other));
  return nearest.slice(0, 1000).find(readsTheSame) ?? nearest[0];
}
