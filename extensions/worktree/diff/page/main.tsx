import { type JSX, render } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Header, Notice } from "../../../../lib/web/frame.tsx";
import { type Key, Keys } from "../../../../lib/web/keys.tsx";
import { actionKeys, FinishAndSend, ReviewActions } from "../../../../lib/web/review/actions.tsx";
import { AgentStatus } from "../../../../lib/web/review/agent.tsx";
import { focusComposer } from "../../../../lib/web/review/composer.tsx";
import { useSaved } from "../../../../lib/web/review/drafts.ts";
import { Loading, ReviewNotices } from "../../../../lib/web/review/notices.tsx";
import { SignOffs } from "../../../../lib/web/review/sign-off.tsx";
import { replyInThread } from "../../../../lib/web/review/thread-card.tsx";
import { stepThread, threadsOf } from "../../../../lib/web/review/threads.ts";
import { useReview } from "../../../../lib/web/review/use-review.ts";
import type { Connection } from "../../../../lib/web/use-live.ts";
import { useStored } from "../../../../lib/web/use-stored.ts";
import type { DiffReviewState } from "../view.ts";
import { Counts, FileCard, idOf } from "./file-card.tsx";
import { FileTree } from "./file-tree.tsx";
import { useKeptFocus } from "./kept-focus.ts";
import { isFresh, LookNotice, useLooks } from "./looks.tsx";
import { hasOpenBox, StrayBox, useStrayBoxes } from "./open-boxes.tsx";
import { pick, step } from "./picking.ts";
import { Reverts } from "./reverts.tsx";
import { Send } from "./send.tsx";
import { Card, type Client, NewComment, type Thread } from "./threads.tsx";
import "../../../../lib/web/split.css";
import "../../../../lib/web/tree.css";
import "./diff.css";

function App(): JSX.Element {
  const { client, connection, failure } = useReview<DiffReviewState>("diff");
  if (client) return <ReviewPage client={client} connection={connection} />;
  return <Loading title="Diff review" connection={connection} text={failure?.message ?? "Loading the changes…"} />;
}

function ReviewPage({ client, connection }: { client: Client; connection: Connection }): JSX.Element {
  const { state, ended } = client;
  const { files } = state;
  const [dialog, setDialog] = useState<string>();
  const [activeId, setActiveId] = useState<string>();
  const [listed, setListed] = useState(false);
  const [split = false, setSplit] = useStored<boolean>("belay:split");
  const { isViewed, setViewed, noteShown, failure } = useLooks(client);
  const [wantsNew = false, setWantsNew] = useSaved<boolean>(client, "only-new");
  const onlyNew = wantsNew && files.some(isFresh);
  // Once nothing is new it is off, and the next change does not bring it back.
  useLayoutEffect(() => void (wantsNew && !onlyNew && setWantsNew(false)), [wantsNew, onlyNew]);
  const strays = useStrayBoxes(client);
  const [firstRevert] = useState(state.reverts?.[0]?.id ?? 0);
  useKeptFocus();
  const main = useRef<HTMLElement>(null);
  useEffect(() => main.current?.focus(), []);

  const [byFile, elsewhere] = useMemo(() => {
    const grouped = new Map<string | null, Thread[]>(files.map(({ path }) => [path, []]));
    const rest: Thread[] = [];
    for (const thread of threadsOf(client).sort(
      (one, other) => (one.first.lines?.end ?? 0) - (other.first.lines?.end ?? 0),
    )) {
      (grouped.get(thread.first.path) ?? rest).push(thread);
    }
    return [grouped, rest];
  }, [state.comments, files]);
  const isOpen = ({ first }: Thread): boolean => !first.resolved;
  const threads = [...byFile.values(), elsewhere].flat();
  const open = threads.filter(isOpen);
  const activePath = threads.find(({ first }) => first.id === activeId)?.first.path;

  // One that is ticked stays, folded, so that the page does not jump.
  const [stays] = useState(new Set<string>());
  if (!onlyNew) stays.clear();
  for (const file of onlyNew ? files : []) {
    if (isFresh(file) || hasOpenBox(client, file.path, byFile.get(file.path) ?? [])) stays.add(file.path);
  }
  const shown = onlyNew ? files.filter(({ path }) => stays.has(path)) : files;

  /** Of the files on the screen: that of the picked lines, of the focus or of the active thread, or else the first. */
  const inView = (): Element | null => {
    const { top = 0, bottom = 0 } = main.current?.getBoundingClientRect() ?? {};
    const isOnScreen = (card: Element | null | undefined): boolean => {
      const box = card?.getBoundingClientRect();
      return box !== undefined && box.bottom > top + 20 && box.top < bottom;
    };
    const marked = [document.querySelector("[data-picked]"), document.activeElement].map((one) =>
      one?.closest(".file"),
    );
    const active = activePath ? document.getElementById(idOf(activePath)) : null;
    return [...marked, active, ...document.querySelectorAll(".file")].find(isOnScreen) ?? null;
  };
  const show = (card: Element | null | undefined): void => {
    pick(undefined);
    card?.scrollIntoView();
    card?.querySelector<HTMLElement>(".fold")?.focus({ preventScroll: true });
  };
  const stepFile = (by: number): void => {
    const cards = [...document.querySelectorAll(".file")];
    const here = inView();
    show(here && (cards[cards.indexOf(here) + by] ?? here));
  };
  const goToThread = (by: 1 | -1): void => {
    const { id, path } = stepThread(threads, activeId, by)?.first ?? {};
    if (!id) return;
    setActiveId(id);
    if (path && onlyNew) stays.add(path);
    pick(undefined);
    main.current?.focus({ preventScroll: true });
    const thread = document.getElementById(`thread-${id}`);
    // Its lines may not be loaded yet.
    if (thread) thread.scrollIntoView({ block: "center" });
    else if (path) document.getElementById(idOf(path))?.scrollIntoView();
  };
  const press = (name: string): void => inView()?.querySelector<HTMLElement>(`header [name=${name}]`)?.click();
  const keys: Key[] = [
    { key: "n", does: "Next file", run: () => stepFile(1) },
    { key: "p", does: "Previous file", run: () => stepFile(-1) },
    { key: "v", does: "Mark the file as viewed", run: () => press("viewed") },
    { key: "]", does: "Pick the next line", run: () => step(inView(), 1, false) },
    { key: "[", does: "Pick the previous line", run: () => step(inView(), -1, false) },
    { key: "}", does: "Add the next line", run: () => step(inView(), 1, true) },
    { key: "c", does: "Comment on the picked lines, or the file", run: () => press("comment") },
    { key: "C", does: "Comment on the whole diff", run: () => focusComposer("#new-") },
    { key: "j", does: "Next thread", run: () => goToThread(1) },
    { key: "k", does: "Previous thread", run: () => goToThread(-1) },
    { key: "r", does: "Reply to the thread", run: replyInThread },
    { key: "l", does: "Only what is new since the last look, or all", run: () => setWantsNew(!onlyNew) },
    { key: "s", does: "Split or unify", run: () => setSplit(!split) },
    ...actionKeys(client, setDialog, "Send to the agent"),
  ];
  const sum = (field: "added" | "removed"): number => files.reduce((total, file) => total + (file[field] ?? 0), 0);
  const withheld = files.flatMap(({ path, withheld }) => (withheld ? path : []));
  const shareNote = withheld.length > 0 && (
    <p>
      Withheld from reviewers, as possible secrets: <code>{withheld.slice(0, 10).join(", ")}</code>
      {withheld.length > 10 && ` and ${withheld.length - 10} more`}
    </p>
  );

  return (
    <>
      <Header
        title={state.title}
        badge={
          <>
            <span class="badge">against {state.base}</span>
            <AgentStatus client={client} />
          </>
        }
      >
        <button type="button" class="back" aria-pressed={listed} onClick={() => setListed(!listed)}>
          {listed ? "Diff" : "Files"}
        </button>
        <button type="button" onClick={() => setSplit(!split)}>
          {split ? "Unified" : "Split"}
        </button>
        <ReviewActions client={client} dialog={dialog} onDialog={setDialog} shareNote={shareNote}>
          <FinishAndSend client={client} open={open} dialog={dialog} onDialog={setDialog} />
          {dialog === "send" && <Send client={client} open={open} onClose={() => setDialog(undefined)} />}
        </ReviewActions>
        <Keys keys={keys} />
      </Header>
      <ReviewNotices client={client} connection={connection} command={state.command}>
        {state.failure && <Notice tone="warning">{state.failure}</Notice>}
        {failure && <Notice tone="warning">{failure.message}</Notice>}
        <LookNotice client={client} onlyNew={onlyNew} onOnlyNew={setWantsNew} />
      </ReviewNotices>
      <div class={`split diff ${listed ? "listed" : ""}`}>
        <nav class="tree" aria-label="Changed files">
          <p class="row muted">
            <span class="grow">
              {files.filter(isViewed).length} of {files.length.toLocaleString()} viewed
            </span>
            <Counts added={sum("added")} removed={sum("removed")} />
          </p>
          <SignOffs signOffs={state.signOffs} />
          <FileTree
            files={shown}
            isViewed={isViewed}
            openThreads={({ path }) => byFile.get(path)?.filter(isOpen).length ?? 0}
            onPick={(path) => {
              setListed(false);
              requestAnimationFrame(() => show(document.getElementById(idOf(path))));
            }}
          />
        </nav>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
        <main ref={main} tabIndex={0}>
          {state.prompt && (
            <p class="turn-prompt" dir="auto">
              <span class="muted">Your prompt:</span> {state.prompt}
            </p>
          )}
          {files.length + state.incoming === 0 && !state.failure && (
            <p class="empty">Nothing differs from {state.base}. Changes appear here as they are made.</p>
          )}
          {shown.map((file) => (
            <FileCard
              key={file.path}
              client={client}
              file={file}
              activeId={activeId}
              split={split}
              threads={byFile.get(file.path) ?? []}
              viewed={isViewed(file)}
              onlyNew={onlyNew}
              onViewed={(is) => setViewed(file, is)}
              onShown={(version) => noteShown({ path: file.path, version })}
            />
          ))}
          {state.unlisted > 0 && <p class="empty">{state.unlisted.toLocaleString()} more files are not shown.</p>}
          {state.incoming > 0 && (
            <p class="empty">
              A merge is under way. What only the other side changed is not shown: {state.incoming.toLocaleString()}{" "}
              {state.incoming === 1 ? "file" : "files"}.
            </p>
          )}
          <section class="overall" aria-label="The whole diff">
            {elsewhere.map((thread) => (
              <div key={thread.first.id}>
                {thread.first.path && (
                  <p class="muted">
                    <code>{thread.first.path}</code>
                    {!state.failure && " is no longer in this diff. Its changes may have been committed or taken back."}
                  </p>
                )}
                <Card client={client} thread={thread} activeId={activeId} />
              </div>
            ))}
            {strays.map((path) => (
              <StrayBox key={path} client={client} path={path} />
            ))}
            {!ended && <NewComment client={client} />}
            {!ended && files.length > 0 && (
              <p class="muted">To comment on lines, click a line number, or drag over several.</p>
            )}
          </section>
        </main>
      </div>
      <Reverts client={client} since={firstRevert} />
    </>
  );
}

render(<App />, document.body);
