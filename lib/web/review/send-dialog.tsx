import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { AgentView, CommentView } from "../../review/view.ts";
import { Dialog } from "../dialog.tsx";
import { FailureText } from "../frame.tsx";
import { useAction } from "../use-action.ts";
import { useDraft } from "./drafts.ts";
import { Author, CommentBody } from "./thread-card.tsx";
import { editsOf, sendableIn, type Thread, ticksOf } from "./threads.ts";
import { UnpostedWarning, useUnposted } from "./unposted.tsx";
import type { ReviewClient } from "./use-review.ts";

interface Props<Comment extends CommentView> {
  client: ReviewClient;
  title: string;
  open: Thread<Comment>[];
  onClose(): void;
  /** What a thread is about. */
  children(first: Comment): ComponentChildren;
}

export function Note({ note, onChange }: { note: string; onChange(note: string): void }): JSX.Element {
  const label = "A note to the agent (optional)";
  return (
    <textarea
      data-first
      dir="auto"
      aria-label={label}
      placeholder={label}
      value={note}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}

/** Chooses the comments that go to the agent, and sends them. */
export function SendDialog<Comment extends CommentView>({
  client,
  title,
  open,
  onClose,
  children,
}: Props<Comment>): JSX.Element {
  const [note = "", setNote] = useDraft<string>(client, "changes");
  const comments = open.flatMap(sendableIn);
  // A tick is for one wording: a comment that arrives or is edited later is not sent unread.
  const [ticked, setTicked] = useState(() => editsOf(ticksOf(open, client.state.agent)));
  // One that arrives later starts unticked, but the owner has not decided against it.
  const [offered] = useState(() => comments.map(({ id }) => id));
  const unposted = useUnposted(client, "changes", note);
  const isTicked = ({ id, edits }: CommentView): boolean => ticked[id] === edits;
  const chosen = comments.filter(isTicked);
  const { busy, failure, run } = useAction();
  const toggle = (comment: CommentView): void =>
    setTicked({ ...ticked, [comment.id]: isTicked(comment) ? undefined : comment.edits });
  const all = chosen.length === comments.length;
  const send = async (): Promise<void> => {
    await client.send("request-changes", {
      note,
      offered,
      comments: chosen.map(({ id }) => id),
      edits: editsOf(chosen),
    });
    setNote(undefined);
    onClose();
  };

  return (
    <Dialog title={title} onClose={onClose}>
      {comments.length > 0 && (
        <>
          <div class="row">
            <p class="grow">Tick the comments that go to the agent.</p>
            <button type="button" class="quiet" onClick={() => setTicked(editsOf(all ? [] : comments))}>
              {all ? "Untick all" : "Tick all"}
            </button>
          </div>
          <div class="choices">
            {open.map((thread) => (
              <div key={thread.first.id}>
                {children(thread.first)}
                {sendableIn(thread).map((comment) => (
                  <label key={comment.id} class="choice">
                    <input type="checkbox" checked={isTicked(comment)} onChange={() => toggle(comment)} />
                    <div>
                      <Author comment={comment} /> <span class="muted">{historyOf(comment, client.state.agent)}</span>
                      {ticked[comment.id] !== undefined && !isTicked(comment) && (
                        <span class="badge warning">edited just now</span>
                      )}
                      <CommentBody comment={comment} />
                    </div>
                  </label>
                ))}
              </div>
            ))}
          </div>
        </>
      )}
      <Note note={note} onChange={setNote} />
      <UnpostedWarning unposted={unposted} note={note} onNote={setNote} />
      <FailureText failure={failure} />
      <div class="row end">
        {comments.length > 0 && (
          <span class="muted">
            {chosen.length} of {comments.length} ticked
          </span>
        )}
        <button
          type="button"
          class="primary"
          disabled={busy || (chosen.length === 0 && !note.trim())}
          onClick={() => run(send)}
        >
          Send to the agent
        </button>
      </div>
    </Dialog>
  );
}

function historyOf({ id, sent, held }: CommentView, { queued }: AgentView): string {
  if (queued.includes(id)) return "on its way";
  return sent ? "sent before" : held ? "left out before" : "";
}
