import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "../../../lib/web/dialog.tsx";
import { FailureText } from "../../../lib/web/frame.tsx";
import { useAction } from "../../../lib/web/use-action.ts";
import { useStored } from "../../../lib/web/use-stored.ts";
import type { CommentView } from "../review/view.ts";
import { Author, Words } from "./thread-card.tsx";
import type { Thread } from "./threads.ts";
import type { Session } from "./use-review.ts";

interface Props {
  session: Session;
  open: Thread[];
  onClose(): void;
}

const saidIn = ({ first, replies }: Thread): CommentView[] =>
  [first, ...replies].filter(({ deleted, role }) => !deleted && role !== "agent");

const editsOf = (comments: CommentView[]): Record<string, number | undefined> =>
  Object.fromEntries(comments.map(({ id, edits }) => [id, edits]));

function Note({ note, onChange }: { note: string; onChange(note: string): void }): JSX.Element {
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

export function ChangesDialog({ session, open, onClose }: Props): JSX.Element {
  const [note = "", setNote] = useStored<string>(session.draftKey("changes"));
  const comments = open.flatMap(saidIn);
  // A tick is for one wording: a comment that arrives or is edited later is not sent unread.
  const [ticked, setTicked] = useState(() => editsOf(comments.filter(({ sent }) => !sent)));
  const isTicked = ({ id, edits }: CommentView): boolean => ticked[id] === edits;
  const chosen = comments.filter(isTicked);
  const { busy, failure, run } = useAction();
  const toggle = (comment: CommentView): void =>
    setTicked({ ...ticked, [comment.id]: isTicked(comment) ? undefined : comment.edits });
  const all = chosen.length === comments.length;
  const send = async (): Promise<void> => {
    await session.send("request-changes", { note, comments: chosen.map(({ id }) => id), edits: editsOf(chosen) });
    setNote(undefined);
    onClose();
  };

  return (
    <Dialog title="Request changes" onClose={onClose}>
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
                {thread.first.quote && <div class={`quote ${thread.first.kind}`}>{thread.first.quote}</div>}
                {saidIn(thread).map((comment) => (
                  <label key={comment.id} class="choice">
                    <input type="checkbox" checked={isTicked(comment)} onChange={() => toggle(comment)} />
                    <span>
                      <Author comment={comment} /> {comment.sent && <span class="muted">sent before</span>}
                      {ticked[comment.id] !== undefined && !isTicked(comment) && (
                        <span class="badge warning">edited just now</span>
                      )}
                      <Words comment={comment} />
                    </span>
                  </label>
                ))}
              </div>
            ))}
          </div>
        </>
      )}
      <Note note={note} onChange={setNote} />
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

export function ApproveDialog({
  session,
  open,
  onClose,
  onShowChanges,
}: Props & { onShowChanges(): void }): JSX.Element {
  // The revision that was on the page when the dialog opened, whatever arrives behind it.
  const [revision] = useState(session.state.revision);
  const [note = "", setNote] = useStored<string>(session.draftKey("approve"));
  const [clearContext, setClearContext] = useState(false);
  const { busy, failure, run } = useAction();
  const unsent = open.flatMap(saidIn).filter(({ sent }) => !sent).length;
  // Another Pi may have approved it, which this page learns only by trying.
  const again = session.state.status === "approved" || failure?.code === "approved";
  const approve = (): Promise<void> =>
    session.send("approve", { revision, clearContext, note, again }).then(() => setNote(undefined));
  const showChanges = (): Promise<void> => session.send("refresh").then(onShowChanges);
  const option = (fresh: boolean, name: string, detail: string): JSX.Element => (
    <label class="choice">
      <input type="radio" name="context" checked={clearContext === fresh} onChange={() => setClearContext(fresh)} />
      <span>
        <b>{name}</b>
        <span class="words muted">{detail}</span>
      </span>
    </label>
  );

  return (
    <Dialog title={`Approve revision ${revision}`} onClose={onClose}>
      <div>
        {option(false, "In this conversation", "The agent keeps what it has read and what you have said.")}
        {option(
          true,
          "In a fresh conversation",
          "The agent starts again with only the plan, and has more room to work.",
        )}
      </div>
      <Note note={note} onChange={setNote} />
      {unsent > 0 && (
        <p class="callout warning">
          The agent has not been sent {unsent === 1 ? "one open comment" : `${unsent} open comments`}, and approving
          does not send any.
        </p>
      )}
      {again && (
        <p class="callout warning" role="alert">
          This plan is already approved. Approving it again starts the work again.
        </p>
      )}
      <FailureText failure={failure?.code === "approved" ? undefined : failure} />
      <div class="row end">
        {failure?.code === "changed" || failure?.code === "stale" ? (
          <button type="button" onClick={() => run(showChanges)}>
            Show what changed
          </button>
        ) : (
          <button type="button" class="primary" disabled={busy} onClick={() => run(approve)}>
            {again ? "Approve again" : "Approve and start"}
          </button>
        )}
      </div>
    </Dialog>
  );
}

export function CancelDialog({ session, onClose }: Props): JSX.Element {
  const { busy, failure, run } = useAction();
  return (
    <Dialog title="Cancel this review?" onClose={onClose}>
      <p>
        This page and its links close, and the agent does no work. The plan and its comments are kept:{" "}
        <code>/plan review</code> opens them again.
      </p>
      <FailureText failure={failure} />
      <div class="row end">
        <button type="button" data-first onClick={onClose}>
          Keep reviewing
        </button>
        <button type="button" class="danger" disabled={busy} onClick={() => run(() => session.send("cancel"))}>
          Cancel the review
        </button>
      </div>
    </Dialog>
  );
}
