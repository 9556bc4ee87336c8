import type { Mount } from "../http/mount.ts";
import type { Author, Comment, Comments, NewComment } from "./comments.ts";
import type { CommentView } from "./view.ts";

/** The part of a new comment that does not depend on what is reviewed. */
export type PostFields = Pick<NewComment, "kind" | "text" | "parent" | "replacement" | "name" | "key">;
export type Anchor = Pick<NewComment, "revision" | "span" | "quote">;

/** Comments on a plan or a diff. Every change is stored first, then sent to the open pages, if there are any. */
export abstract class Review<Post extends PostFields = PostFields> {
  readonly id: string;
  readonly comments: Comments;
  /** Set while the page is served. */
  mount: Mount | undefined;

  constructor(id: string, comments: Comments) {
    this.id = id;
    this.comments = comments;
  }

  /** Tells the open pages to fetch the state again. */
  changed(): void {
    this.mount?.streams.send("review", {});
  }

  /** `isNew` is false for a retry of a post that was stored. */
  async post(author: Author, post: Post): Promise<{ comment: Comment; isNew: boolean }> {
    const stored = (): Comment | undefined => this.comments.posted(author, post.key);
    const anchor: Anchor = stored() ? { revision: 0 } : await this.anchor(post);
    // Checked again: an earlier try of this post may have been stored during the wait.
    const earlier = stored();
    if (earlier) return { comment: earlier, isNew: false };
    const comment = this.comments.add(author, { ...post, ...anchor });
    await this.publish(comment.id);
    return { comment, isNew: true };
  }

  /** Runs a change to the comment `id`, and shows the result on the open pages. */
  async change(id: string, work: (comments: Comments) => void): Promise<void> {
    work(this.comments);
    await this.publish(id);
  }

  /** Where a new comment stands. */
  protected abstract anchor(post: Post): Promise<Anchor>;

  protected abstract publish(id: string): Promise<void> | void;
}

/** A comment as a page gets it, except for its place, which the subject works out. */
export function viewOf(comment: Comment): Omit<CommentView, "outdated"> {
  const { id, parent, authorId, author, role, kind, text, replacement, quote, createdAt } = comment;
  return {
    id,
    parent,
    authorId,
    author,
    role,
    kind,
    text,
    replacement,
    quote,
    createdAt,
    resolved: comment.resolved === 1,
    sent: comment.sent === 1,
    edited: comment.edited > 0,
    edits: comment.edited,
    deleted: comment.deleted === 1,
  };
}
