import { type JSX, render } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { CommentKind, Span } from "../../../lib/review/view.ts";
import { Header } from "../../../lib/web/frame.tsx";
import { type Key, Keys } from "../../../lib/web/keys.tsx";
import { pressInThread, replyInThread } from "../../../lib/web/review/thread-card.tsx";
import { useReview } from "../../../lib/web/review/use-review.ts";
import type { Connection } from "../../../lib/web/use-live.ts";
import type { PlanReviewState } from "../review/view.ts";
import { CommentsPanel } from "./comments-panel.tsx";
import { DiffView } from "./diff-view.tsx";
import { PlanDocument, PROPOSALS } from "./document.tsx";
import { NewComment, type Propose } from "./new-comment.tsx";
import { Notices, StatusBadge } from "./notices.tsx";
import { Outline } from "./outline.tsx";
import { OwnerActions, type OwnerDialog } from "./owner-actions.tsx";
import type { TextMap } from "./text-map.ts";
import { type Client, threadsInOrder } from "./threads.ts";
import "./review.css";

type View = "Plan" | "Outline" | "Changes" | "Source";

function App(): JSX.Element {
  const { client, connection, failure } = useReview<PlanReviewState>("plan");
  if (client) return <ReviewPage client={client} connection={connection} />;
  return (
    <>
      <Header title="Plan review" />
      <Notices state={undefined} connection={connection} />
      <main class="empty">{failure?.message ?? "Loading the plan…"}</main>
    </>
  );
}

function ReviewPage({ client, connection }: { client: Client; connection: Connection }): JSX.Element {
  const { state, ended } = client;
  const [view, setView] = useState<View>("Plan");
  const [dialog, setDialog] = useState<OwnerDialog>();
  const [raised, setRaised] = useState(false);
  const [map, setMap] = useState<TextMap>();
  const [drafted, setDrafted] = useState<Span>();
  const [focus, setFocus] = useState<{ id?: string; reveal?: boolean }>({});
  const proposeRef = useRef<Propose>(null);

  const [open, resolved] = useMemo(() => {
    const threads = threadsInOrder(state.comments);
    return [threads.filter(({ first }) => !first.resolved), threads.filter(({ first }) => first.resolved)];
  }, [state.comments]);
  const active = [...open, ...resolved].find(({ first }) => first.id === focus.id);

  useEffect(() => {
    if (!active) return;
    document.getElementById(`thread-${focus.id}`)?.scrollIntoView({ block: "nearest" });
    if (focus.reveal && active.first.span) map?.reveal(active.first.span);
  }, [focus, active !== undefined]);

  const goTo = (id: string | undefined): void => {
    setView("Plan");
    setFocus({ id, reveal: true });
  };
  const step = (by: number): void => {
    const at = active ? open.indexOf(active) : -1;
    goTo(open.at(at < 0 && by < 0 ? -1 : (at + by) % open.length)?.first.id);
  };
  const propose = (kind: CommentKind): void => {
    const selected = view === "Plan" ? map?.selected() : undefined;
    const inMain = getSelection()?.anchorNode?.parentElement?.closest(".diff, .source");
    const cited = inMain ? getSelection()?.toString().trim() : undefined;
    if (ended || (!selected && kind !== "comment")) return;
    setRaised(true);
    setFocus({});
    proposeRef.current?.(kind, selected, cited);
    getSelection()?.removeAllRanges();
  };
  const deciding = state.role === "owner" && !ended;

  const keys: Key[] = [
    { key: "]", does: "Select the next block", run: () => map?.selectBlock(1, false) },
    { key: "[", does: "Select the previous block", run: () => map?.selectBlock(-1, false) },
    { key: "}", does: "Add the next block to the selection", run: () => map?.selectBlock(1, true) },
    ...PROPOSALS.map(({ key, does, kind }) => ({ key, does, run: () => propose(kind) })),
    { key: "Enter", does: "Post; with Shift, start a new line" },
    { key: "Esc", does: "Leave the field and keep the draft" },
    { key: "j", does: "Next thread", run: () => step(1) },
    { key: "k", does: "Previous thread", run: () => step(-1) },
    { key: "r", does: "Reply to the thread", run: replyInThread },
    {
      key: "d",
      does: "Show or hide the changes",
      run: () => setView(view === "Plan" && state.revision > 1 ? "Changes" : "Plan"),
    },
    ...(deciding
      ? [
          { key: "e", does: "Resolve the thread", run: () => pressInThread("resolve") },
          { key: "S", does: "Share", run: () => setDialog("share") },
          { key: "R", does: "Request changes", run: () => setDialog("changes") },
          { key: "A", does: "Approve", run: () => setDialog("approve") },
        ]
      : []),
  ];
  const views: View[] = state.revision > 1 ? ["Plan", "Outline", "Changes", "Source"] : ["Plan", "Outline", "Source"];
  const outline = (
    <Outline
      outline={state.outline}
      onGo={(id) => {
        setView("Plan");
        requestAnimationFrame(() => document.getElementById(id)?.scrollIntoView());
      }}
    />
  );

  return (
    <>
      <Header title={state.title} badge={<StatusBadge state={state} connection={connection} />}>
        {deciding && (
          <OwnerActions
            client={client}
            open={open}
            dialog={dialog}
            onDialog={setDialog}
            onShowChanges={() => setView("Changes")}
          />
        )}
        <Keys keys={keys} />
      </Header>
      <Notices state={state} connection={connection} onShowChanges={() => setView("Changes")} />
      <div class="review">
        {view !== "Outline" && outline}
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
        <main tabIndex={0} ref={focusOnce}>
          <div class="views">
            {views.map((name) => (
              <button key={name} type="button" name={name} aria-pressed={view === name} onClick={() => setView(name)}>
                {name}
              </button>
            ))}
            <span class="muted">Revision {state.revision}</span>
          </div>
          <div hidden={view !== "Plan"}>
            <PlanDocument
              html={state.html}
              threads={open}
              active={active}
              drafted={drafted}
              map={map}
              onMap={setMap}
              onPropose={ended ? undefined : propose}
              onPick={(id) => {
                setFocus({ id });
                setRaised(id !== undefined);
              }}
            />
          </div>
          {view === "Outline" && outline}
          {(view === "Changes" || view === "Source") && !ended && (
            <p class="hint muted">
              Threads attach to text on the Plan tab. Here, <kbd>c</kbd> quotes the selection in a comment on the whole
              plan.
            </p>
          )}
          {view === "Changes" && <DiffView revision={state.revision} />}
          {view === "Source" && <pre class="source">{state.markdown}</pre>}
        </main>
        <CommentsPanel
          client={client}
          open={open}
          resolved={resolved}
          raised={raised}
          activeId={focus.id}
          onRaise={setRaised}
          onPick={goTo}
        >
          <NewComment
            client={client}
            propose={proposeRef}
            onTarget={setDrafted}
            onPosted={(id) => {
              setFocus({ id });
              document.querySelector("main")?.focus({ preventScroll: true });
            }}
          />
        </CommentsPanel>
      </div>
    </>
  );
}

/** So that the arrow keys and the space bar scroll the plan from the start. */
function focusOnce(main: HTMLElement | null): void {
  main?.focus();
}

render(<App />, document.body);
