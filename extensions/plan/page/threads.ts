import type { CommentView } from "../review/view.ts";

export interface Thread {
  first: CommentView;
  replies: CommentView[];
}

/** In reading order: on the whole plan, then as their text stands, then the outdated. */
export function threadsOf(comments: CommentView[]): Thread[] {
  const threads = new Map<string, Thread>();
  for (const comment of comments) {
    if (comment.parent === null) threads.set(comment.id, { first: comment, replies: [] });
    else if (!comment.deleted) threads.get(comment.parent)?.replies.push(comment);
  }
  const place = ({ first }: Thread): number => first.span?.start ?? (first.outdated ? Number.MAX_SAFE_INTEGER : -1);
  return [...threads.values()]
    .filter(({ first, replies }) => !first.deleted || replies.length > 0)
    .sort((a, b) => place(a) - place(b));
}
