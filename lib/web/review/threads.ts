import type { CommentView } from "../../review/view.ts";

export interface Thread<Comment extends CommentView = CommentView> {
  first: Comment;
  replies: Comment[];
}

export function threadsOf<Comment extends CommentView>(comments: Comment[]): Thread<Comment>[] {
  const threads = new Map<string, Thread<Comment>>();
  for (const comment of comments) {
    if (comment.parent === null) threads.set(comment.id, { first: comment, replies: [] });
    else if (!comment.deleted) threads.get(comment.parent)?.replies.push(comment);
  }
  return [...threads.values()].filter(({ first, replies }) => !first.deleted || replies.length > 0);
}

/** What people have said in a thread, which is what can be sent to the agent. */
export function sendableIn({ first, replies }: Thread): CommentView[] {
  return [first, ...replies].filter(({ deleted, role }) => !deleted && role !== "agent");
}
