import type { Mount } from "../http/mount.ts";
import type { Author, Comment, Comments, NewComment } from "./comments.ts";
import type { Drafts } from "./drafts.ts";
import type { Images } from "./images.ts";
import type { CommentView } from "./view.ts";

/** The part of a new comment that does not depend on what is reviewed. */
export type PostFields = Pick<NewComment, "kind" | "text" | "parent" | "replacement" | "name" | "key" | "images">;
export type Anchor = Pick<NewComment, "revision" | "span" | "quote">;

/** What is stored of one review, whatever its subject. */
export interface Records {
  id: string;
  comments: Comments;
  drafts: Drafts;
  images: Images;
}

/** A review at one moment, for telling the model of it. */
export interface Reading<View extends CommentView = CommentView> {
  /** Such as "revision 2 of the plan (file)". */
  name: string;
  comments: View[];
  /** The lines that say what a thread is about. */
  placeOf(first: View): string[];
}

/** One finding of the reviewing subagent. */
export interface Finding {
  text: string;
  quote?: string;
  path?: string;
  line?: number;
  endLine?: number;
}

export interface CheckBrief<Post extends PostFields = PostFields> {
  /** What the subagent is to review. */
  material: string;
  /** The JSON fields that place a finding, each with what it holds. */
  fields: string;
  /** The ways to post a finding, the most exact first. The last one always works. */
  postsFor(finding: Finding): Post[];
}

/** Comments on a plan, a diff or a document. Every change is stored first, then sent to the open pages, if there are any. */
export abstract class Review<Post extends PostFields = PostFields, View extends CommentView = CommentView> {
  readonly id: string;
  readonly comments: Comments;
  readonly drafts: Drafts;
  readonly images: Images;
  /** Set while the page is served. */
  mount: Mount | undefined;
  /** What is reviewed, as a sentence names it. */
  abstract readonly noun: string;
  /** The `customType` of its messages to the model. */
  abstract readonly messageType: string;

  constructor({ id, comments, drafts, images }: Records) {
    this.id = id;
    this.comments = comments;
    this.drafts = drafts;
    this.images = images;
  }

  /** Whether it is another agent's work, of which this Pi's model knows nothing. */
  get isGuests(): boolean {
    return false;
  }

  /** The reviewer `id` is being given a link. */
  async admit(_id: string): Promise<void> {}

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

  abstract read(): Promise<Reading<View>>;

  /** Differs whenever what is reviewed does. A sign-off is for one version. */
  abstract version(): Promise<string>;

  abstract checkBrief(): Promise<CheckBrief<Post>>;

  /** Where a new comment stands. */
  protected abstract anchor(post: Post): Promise<Anchor>;

  protected abstract publish(id: string): Promise<void> | void;
}
