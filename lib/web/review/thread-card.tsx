import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { CommentView } from "../../review/view.ts";
import { FailureText, Time } from "../frame.tsx";
import { useAction } from "../use-action.ts";
import { questionStatus } from "./agent.tsx";
import { Composer, type Draft, focusComposer } from "./composer.tsx";
import { useDraft } from "./drafts.ts";
import { Screenshots } from "./screenshots.tsx";
import { editsOf, type Thread } from "./threads.ts";
import type { ReviewClient } from "./use-review.ts";
import "../prose.css";
import "./review.css";

interface Props {
  client: ReviewClient;
  thread: Thread;
  active: boolean;
  /** What the thread is about. It may depend only on its first comment. */
  children?: ComponentChildren;
}

/** Drawn again only when something that it shows has changed: one new comment must not redraw five hundred. */
export function ThreadCard(props: Props): JSX.Element {
  const { client, thread, active } = props;
  const replies = JSON.stringify(thread.replies);
  const status = questionStatus(client, thread.first);
  return useMemo(
    () => <Card {...props} status={status} />,
    [thread.first, replies, active, status, client.ended, client.state.you.name],
  );
}

/** Whether this person can put a thread to the agent. */
export function canAsk({ state }: ReviewClient): boolean {
  return state.role === "owner" && state.agent.activity !== null;
}

/** Puts the thread of the comment `id` to the agent: that comment, and those that are `shown` as they read now. */
export function askAgent(client: ReviewClient, id: string, shown: CommentView[] = []): Promise<unknown> {
  return client.send("ask", { id, comments: [id, ...shown.map((comment) => comment.id)], edits: editsOf(shown) });
}

function Card({
  client,
  thread: { first, replies },
  active,
  status,
  children,
}: Props & { status?: string }): JSX.Element {
  const [reply, setReply] = useDraft<Draft>(client, `reply:${first.id}`);
  const { failure, run } = useAction();
  const startReply = (): void => {
    setReply(reply ?? { kind: "comment", text: "" });
    focusComposer(`#thread-${first.id} > .composer`);
  };
  const resolve = (): void => run(() => client.send("comments/resolve", { id: first.id, resolved: !first.resolved }));
  const post = (fields: Draft): Promise<{ id: string }> => client.send("comments", { ...fields, parent: first.id });
  const shown = [first, ...replies];

  return (
    <article
      id={`thread-${first.id}`}
      class={active ? "thread active" : "thread"}
      aria-label={`Thread by ${first.author}`}
    >
      {children}
      {[first, ...replies].map((comment) => (
        <CommentItem key={comment.id} client={client} comment={comment} />
      ))}
      {status && (
        <p class="comment asked muted" role="status">
          {status}
        </p>
      )}
      {reply ? (
        <Composer
          client={client}
          draft={reply}
          label="Reply"
          submitLabel="Reply"
          onChange={setReply}
          onDiscard={() => setReply(undefined)}
          onSubmit={(fields) => post(fields).then(() => setReply(undefined))}
          onAsk={
            canAsk(client)
              ? (fields) =>
                  post(fields)
                    .then(({ id }) => askAgent(client, id, shown))
                    .then(() => setReply(undefined))
              : undefined
          }
        />
      ) : (
        !client.ended && (
          <div class="row thread-actions">
            <button type="button" class="quiet" name="reply" onClick={startReply}>
              Reply
            </button>
            {canAsk(client) && !first.resolved && (
              <button
                type="button"
                class="quiet"
                name="ask"
                title="Have the agent answer this thread now"
                onClick={() => run(() => askAgent(client, first.id, shown))}
              >
                Ask
              </button>
            )}
            {client.state.role === "owner" && (
              <button type="button" class="quiet" name="resolve" onClick={resolve}>
                {first.resolved ? "Reopen" : first.role === "subagent" && !first.sent ? "Dismiss" : "Resolve"}
              </button>
            )}
          </div>
        )
      )}
      <FailureText failure={failure} />
    </article>
  );
}

/** Presses a button of the active thread, for a page's keys. */
export function pressInThread(name: "reply" | "ask" | "resolve"): void {
  document.querySelector<HTMLElement>(`.thread.active [name=${name}]`)?.click();
}

export function replyInThread(): void {
  pressInThread("reply");
  // A reply that was begun has a form instead of the button.
  focusComposer(".thread.active > .composer");
}

function CommentItem({ client, comment }: { client: ReviewClient; comment: CommentView }): JSX.Element {
  const { id, kind, text, replacement } = comment;
  const [edit, setEdit] = useDraft<Draft>(client, `edit:${id}`);
  const [deleting, setDeleting] = useState(false);
  const { failure, run } = useAction();
  if (comment.deleted) return <p class="comment muted">This comment was deleted.</p>;

  const startEdit = (): void => {
    setEdit({ kind, text, replacement: replacement ?? undefined, images: comment.images });
    focusComposer(`#comment-${id}`);
  };
  const mine = comment.authorId === client.state.you.id && !client.ended;
  return (
    <div class="comment" id={`comment-${id}`}>
      <div class="byline row">
        <Author comment={comment} />
        <span class="muted">
          <Time at={comment.createdAt} />
          {comment.edited && " · edited"}
          {comment.sent && " · sent"}
        </span>
        {mine && !edit && (
          <span class="own-actions">
            <button type="button" class="quiet" onClick={deleting ? () => setDeleting(false) : startEdit}>
              {deleting ? "Keep" : "Edit"}
            </button>
            <button
              type="button"
              class={deleting ? "quiet danger" : "quiet"}
              onClick={() => (deleting ? run(() => client.send("comments/delete", { id })) : setDeleting(true))}
            >
              {deleting ? "Delete for good" : "Delete"}
            </button>
          </span>
        )}
      </div>
      {edit ? (
        <Composer
          client={client}
          draft={edit}
          label="Edit the comment"
          submitLabel="Save"
          isEdit
          onChange={setEdit}
          onDiscard={() => setEdit(undefined)}
          onSubmit={(fields) => client.send("comments/edit", { ...fields, id }).then(() => setEdit(undefined))}
        />
      ) : (
        <CommentBody comment={comment} />
      )}
      <FailureText failure={failure} />
    </div>
  );
}

/** A colleague's name always comes with the role, so no choice of name passes for the owner or the agent. */
export function Author({ comment: { author, role } }: { comment: CommentView }): JSX.Element {
  return (
    <span class={`author ${role}`}>
      <bdi>{author}</bdi>
      {role === "reviewer" && <span class="badge">reviewer</span>}
      {role === "subagent" && <span class="badge">check</span>}
    </span>
  );
}

export function CommentBody({
  comment: { kind, text, html, replacement, images },
}: {
  comment: CommentView;
}): JSX.Element {
  return (
    <>
      {kind === "replace" && <ins class="words">{replacement}</ins>}
      {kind === "strike" && <span class="words muted">Remove this text.</span>}
      {text && <div class="words prose compact" dir="auto" dangerouslySetInnerHTML={{ __html: html }} />}
      <Screenshots ids={images} />
    </>
  );
}
