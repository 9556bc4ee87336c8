import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { ChangeMark } from "../../../../lib/web/diff-lines.tsx";
import { FailureText } from "../../../../lib/web/frame.tsx";
import { questionStatus } from "../../../../lib/web/review/agent.tsx";
import { focusComposer } from "../../../../lib/web/review/composer.tsx";
import { useDraft } from "../../../../lib/web/review/drafts.ts";
import { useAction } from "../../../../lib/web/use-action.ts";
import type { VersionedDiff } from "../view.ts";
import { FileLines, type FileProps } from "./file-lines.tsx";
import { useKeptFocus } from "./kept-focus.ts";
import { LookBadge } from "./looks.tsx";
import { pick, pickByPointer, pickedIn } from "./picking.ts";
import { isAgentBusy, useRevertAction } from "./reverts.tsx";
import { fileTarget, forgetTarget, linesTarget, type Place, type Target } from "./target.ts";
import { Card, NewComment } from "./threads.tsx";

const GENERATED = /(?:^|\/)(?:package-lock\.json|pnpm-lock\.yaml|go\.sum|[^/]*\.lock|[^/]*\.min\.(?:js|css))$/;

interface Props extends FileProps {
  viewed: boolean;
  /** The person has asked for only what is new since their last look. */
  onlyNew: boolean;
  onViewed(viewed: boolean): void;
  /** That version of the file is on the screen. */
  onShown(version: string): void;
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
  const { client, file, threads, activeId, split, viewed, onlyNew } = props;
  const active = threads.some(({ first }) => first.id === activeId) && activeId;
  const questions = threads.map(({ first }) => questionStatus(client, first));
  const shown = JSON.stringify([
    file,
    threads,
    questions,
    active,
    split,
    viewed,
    onlyNew,
    client.ended,
    isAgentBusy(client),
    client.drafts.get(`target:${file.path}`),
    client.state.you.name,
  ]);
  return useMemo(() => <File {...props} />, [shown]);
}

function File(props: Props): JSX.Element {
  const { client, file, threads, activeId, viewed, onlyNew, onViewed, onShown } = props;
  const { path, from, kind, withheld, added = 0, removed = 0 } = file;
  const isHidden = withheld !== undefined && client.state.role !== "owner";
  const section = useRef<HTMLElement>(null);
  const [target, setTarget] = useDraft<Target>(client, `target:${path}`);
  const [expanded, setExpanded] = useState<boolean>();
  const [near, setNear] = useState(false);
  const [inView, setInView] = useState(false);
  const [drawn, setDrawn] = useState<VersionedDiff>();
  const version = drawn?.version;
  /** Ticking folds a file even with an open box, which an earlier tick does not hide. */
  const [wasTicked, setWasTicked] = useState(false);
  const [wantsSince, setWantsSince] = useState<boolean>();
  const isSince = file.since !== undefined && (wantsSince ?? onlyNew);
  useEffect(() => setWantsSince(undefined), [onlyNew]);
  useKeptFocus();
  const isActive = threads.some(({ first }) => first.id === activeId);
  const isOpen =
    expanded ?? (target ? !(viewed && wasTicked) : !viewed && (threads.length > 0 || !GENERATED.test(path)));
  useEffect(() => setExpanded(undefined), [viewed]);
  useEffect(() => void (isActive && setExpanded(true)), [isActive, activeId]);
  useEffect(() => {
    const root = section.current?.closest("main");
    const observer = new IntersectionObserver((seen) => seen.some((each) => each.isIntersecting) && setNear(true), {
      root,
      rootMargin: "1200px",
    });
    const viewer = new IntersectionObserver((seen) => setInView(seen.at(-1)?.isIntersecting === true), { root });
    for (const each of [observer, viewer]) if (section.current) each.observe(section.current);
    return () => {
      for (const each of [observer, viewer]) each.disconnect();
    };
  }, []);
  useEffect(() => void (inView && isOpen && version && onShown(version)), [inView, isOpen, version]);

  const { busy, failure, run } = useRevertAction(client);
  const canRevert = client.state.reverts !== undefined && !client.ended && kind !== "conflicted";
  // What is reverted is what is drawn, which may be behind the list of files.
  const revert = (at = (isOpen && version) || file.version, hunk?: number): void =>
    run(() => client.send("revert", { path, version: at, hunk }));
  const startComment = (): void => {
    const lines = section.current && pickedIn(section.current);
    // Since the last look, the old side is that look's, which nobody else has.
    const isOnLines = lines && drawn && (lines.side === "after" || !drawn.isSince);
    forgetTarget(target);
    setTarget(isOnLines ? linesTarget(lines, drawn, client.state.limits.text) : fileTarget());
    setExpanded(true);
    focusComposer(`#${CSS.escape(idOf(path))} .new-comment`);
  };
  const composer = (place?: Place): JSX.Element | undefined =>
    target && (
      <NewComment
        client={client}
        path={path}
        target={target}
        place={place}
        onDone={() => {
          forgetTarget(target);
          setTarget(undefined);
          pick(undefined);
        }}
      />
    );
  const isBoxOnFile = target && (!target.start || isHidden);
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
        <LookBadge file={file} />
        {open > 0 && <span class="badge info">{open} open</span>}
        {withheld && <span class="badge warning">withheld</span>}
        <span class="grow" />
        {file.since && !isHidden && (
          <button type="button" class="quiet" name="since" onClick={() => setWantsSince(!isSince)}>
            {isSince ? "Show all changes" : "Since last look"}
          </button>
        )}
        {canRevert && !isSince && (
          <button type="button" class="quiet" disabled={busy} onClick={({ detail }) => detail <= 1 && revert()}>
            Revert file
          </button>
        )}
        {!client.ended && (
          <button type="button" class="quiet" name="comment" onClick={startComment}>
            Comment
          </button>
        )}
        <label>
          <input
            type="checkbox"
            name="viewed"
            checked={viewed}
            onChange={() => {
              setWasTicked(true);
              onViewed(!viewed);
            }}
          />{" "}
          Viewed
        </label>
        <FailureText failure={failure} />
      </header>
      {isOpen && (onFile.length > 0 || isBoxOnFile) && (
        <div class="discussion">
          {onFile.map((thread) => (
            <Card key={thread.first.id} client={client} thread={thread} activeId={activeId} />
          ))}
          {isBoxOnFile && composer()}
        </div>
      )}
      {isOpen && withheld && <WithheldNotice client={client} file={file} />}
      {isOpen &&
        !isHidden &&
        (near || isActive || target ? (
          <FileLines
            {...props}
            isSince={isSince}
            target={target}
            composer={composer}
            onDrawn={setDrawn}
            onRevert={canRevert ? revert : undefined}
          />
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
