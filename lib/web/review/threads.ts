import type { AgentView, CommentView, ReviewState } from "../../review/view.ts";
import type { ReviewClient } from "./use-review.ts";

export interface Thread<Comment extends CommentView = CommentView> {
  first: Comment;
  replies: Comment[];
}

/** A thread in which this person is typing stays, and stays open, whatever someone else does to it meanwhile. */
export function threadsOf<Comment extends CommentView>({
  state,
  drafts,
}: ReviewClient<ReviewState<Comment>>): Thread<Comment>[] {
  const { comments, role } = state;
  const isEditing = ({ id }: Comment): boolean => role !== "owner" && drafts.get(`edit:${id}`) !== undefined;
  const isTyping = ({ first, replies }: Thread<Comment>): boolean =>
    drafts.get(`reply:${first.id}`) !== undefined || [first, ...replies].some(isEditing);
  const threads = new Map<string, Thread<Comment>>();
  for (const comment of comments) {
    if (comment.parent === null) threads.set(comment.id, { first: comment, replies: [] });
    else if (!comment.deleted) threads.get(comment.parent)?.replies.push(comment);
  }
  return [...threads.values()].flatMap((thread) => {
    const { first, replies } = thread;
    if (isTyping(thread)) return first.resolved ? { first: { ...first, resolved: false }, replies } : thread;
    return first.deleted && replies.length === 0 ? [] : thread;
  });
}

/** The open thread after the active one, or before it, going round. `threads` has the resolved ones too, as the active one may be. */
export function stepThread<One extends Thread>(
  threads: One[],
  activeId: string | undefined,
  by: 1 | -1,
): One | undefined {
  const ordered = by > 0 ? threads : threads.toReversed();
  const next = ordered.findIndex(({ first }) => first.id === activeId) + 1;
  return [...ordered.slice(next), ...ordered.slice(0, next)].find(({ first }) => !first.resolved);
}

/** What people and the check have said in a thread, which is what can be sent to the agent. */
export function sendableIn({ first, replies }: Thread): CommentView[] {
  return [first, ...replies].filter(({ deleted, role }) => !deleted && role !== "agent");
}

/** The comments that are ticked when the owner goes to send: the new ones that they have not left out before. */
export function ticksOf(open: Thread[], { queued }: AgentView): CommentView[] {
  return open.flatMap(sendableIn).filter(({ id, sent, held }) => !sent && !held && !queued.includes(id));
}

/** For each comment, its wording as the owner sees it. */
export function editsOf(comments: CommentView[]): Record<string, number | undefined> {
  return Object.fromEntries(comments.map(({ id, edits }) => [id, edits]));
}
