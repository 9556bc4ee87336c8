import type { ComponentChildren, JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { CommentKind, Span } from "../../../review/view.ts";
import { Header } from "../../frame.tsx";
import { type Key, Keys } from "../../keys.tsx";
import type { Connection } from "../../use-live.ts";
import { actionKeys, type Dialogs, ReviewActions } from "../actions.tsx";
import { AgentStatus } from "../agent.tsx";
import { ReviewNotices } from "../notices.tsx";
import { SendDialog } from "../send-dialog.tsx";
import { replyInThread } from "../thread-card.tsx";
import { stepThread } from "../threads.ts";
import { CommentsPanel } from "./comments-panel.tsx";
import { DiffView } from "./diff-view.tsx";
import { PROPOSALS, TextDocument } from "./document.tsx";
import { NewComment, type Propose } from "./new-comment.tsx";
import { Outline } from "./outline.tsx";
import { useRevisionNotice } from "./revision-notice.tsx";
import type { TextMap } from "./text-map.ts";
import { type Client, type Thread, threadsInOrder } from "./threads.ts";
import "./text.css";

type View = "text" | "outline" | "changes" | "source";

interface Props extends Dialogs {
  client: Client;
  connection: Connection;
  /** Of the dialog that sends comments. */
  sendTitle: string;
  /** It is shown line for line, so it has no other source. */
  isPlain?: boolean;
  badge?: ComponentChildren;
  /** Takes the place of the notice of a new revision. */
  notice: JSX.Element | undefined;
  ownerKeys?: Key[];
  /** The owner's buttons and dialogs. */
  children(page: { open: Thread[]; showChanges(): void }): ComponentChildren;
}

/** The page on which a plan or a document is reviewed. */
export function TextReviewPage(props: Props): JSX.Element {
  const { client, connection, sendTitle, isPlain, badge, notice, ownerKeys = [], dialog, onDialog } = props;
  const { state, ended, subject } = client;
  const hasEarlier = state.earlier.length > 0;
  const hasOutline = state.outline.length > 0;
  const [view, setView] = useState<View>("text");
  const [raised, setRaised] = useState(false);
  const [map, setMap] = useState<TextMap>();
  const [drafted, setDrafted] = useState<Span>();
  const [focus, setFocus] = useState<{ id?: string; reveal?: boolean }>({});
  const proposeRef = useRef<Propose>(null);

  const [open, resolved] = useMemo(() => {
    const threads = threadsInOrder(client);
    return [threads.filter(({ first }) => !first.resolved), threads.filter(({ first }) => first.resolved)];
  }, [state.comments]);
  const active = [...open, ...resolved].find(({ first }) => first.id === focus.id);

  useEffect(() => {
    if (!active) return;
    document.getElementById(`thread-${focus.id}`)?.scrollIntoView({ block: "nearest" });
    if (focus.reveal && active.first.span) map?.reveal(active.first.span);
  }, [focus, active !== undefined]);

  const goTo = (id: string | undefined): void => {
    setView("text");
    setFocus({ id, reveal: true });
  };
  const step = (by: 1 | -1): void => goTo(stepThread(threadsInOrder(client), focus.id, by)?.first.id);
  const propose = (kind: CommentKind): void => {
    const selected = view === "text" ? map?.selected() : undefined;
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
      run: () => setView(view === "text" && hasEarlier ? "changes" : "text"),
    },
    ...actionKeys(client, onDialog, sendTitle),
    ...(deciding ? ownerKeys : []),
  ];
  const offered = { text: true, outline: hasOutline, changes: hasEarlier, source: !isPlain };
  const views = (Object.keys(offered) as View[]).filter((name) => offered[name]);
  const labelOf = (name: View): string =>
    (name === "text" ? subject : name).replace(/^./, (first) => first.toUpperCase());
  const showChanges = (): void => {
    onDialog(undefined);
    setView("changes");
  };
  const revised = useRevisionNotice(state.revision, showChanges);
  const outline = hasOutline && (
    <Outline
      outline={state.outline}
      onGo={(id) => {
        setView("text");
        requestAnimationFrame(() => document.getElementById(id)?.scrollIntoView());
      }}
    />
  );

  return (
    <>
      <Header
        title={state.title}
        badge={
          <>
            {badge}
            <AgentStatus client={client} />
          </>
        }
      >
        <ReviewActions client={client} dialog={dialog} onDialog={onDialog}>
          {props.children({ open, showChanges })}
          {dialog === "send" && (
            <SendDialog client={client} open={open} title={sendTitle} onClose={() => onDialog(undefined)}>
              {({ quote, kind }) => quote && <div class={`quote ${kind}`}>{quote}</div>}
            </SendDialog>
          )}
        </ReviewActions>
        <Keys keys={keys} />
      </Header>
      <ReviewNotices client={client} connection={connection} command={state.command}>
        {notice ?? revised}
      </ReviewNotices>
      <div class={isPlain ? "review plain" : "review"}>
        {view !== "outline" && outline}
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
        <main tabIndex={0} ref={focusOnce}>
          <div class="views">
            {views.map((name) => (
              <button key={name} type="button" name={name} aria-pressed={view === name} onClick={() => setView(name)}>
                {labelOf(name)}
              </button>
            ))}
            <span class="muted">Revision {state.revision}</span>
          </div>
          <div hidden={view !== "text"}>
            <TextDocument
              html={state.html}
              files={state.files}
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
          {view === "outline" && outline}
          {(view === "changes" || view === "source") && !ended && (
            <p class="hint muted">
              Threads attach to text on the {labelOf("text")} tab. Here, <kbd>c</kbd> quotes the selection in a comment
              on the whole {subject}.
            </p>
          )}
          {view === "changes" && <DiffView revision={state.revision} earlier={state.earlier} />}
          {view === "source" && <pre class="source">{state.markdown}</pre>}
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

/** So that the arrow keys and the space bar scroll the text from the start. */
function focusOnce(main: HTMLElement | null): void {
  main?.focus();
}
