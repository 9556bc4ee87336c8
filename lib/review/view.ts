// What a review's page is sent. Types only, so that the browser code can share them.
import type { SharingView } from "./share/view.ts";

export type Role = "owner" | "reviewer" | "agent";
export type CommentKind = "comment" | "replace" | "strike";

/** Offsets in what is reviewed: characters of a rendered plan, or rows of a file's diff. */
export interface Span {
  start: number;
  end: number;
}

/** What a page gets exactly as it is stored. */
export interface CommentFields {
  id: string;
  /** The first comment of its thread; null for that one. */
  parent: string | null;
  authorId: string;
  author: string;
  role: Role;
  kind: CommentKind;
  text: string;
  replacement: string | null;
  quote: string | null;
  createdAt: number;
}

export interface CommentView extends CommentFields {
  /** The text that it quotes is no longer in what is reviewed. */
  outdated: boolean;
  resolved: boolean;
  /** The agent has been given it. */
  sent: boolean;
  edited: boolean;
  /** How many times it has been edited, which identifies its wording. */
  edits: number;
  /** Only its place remains, because others replied to it. */
  deleted: boolean;
}

export interface Limits {
  text: number;
  quote: number;
  name: number;
  commentsPerLink: number;
  writesPerMinute: number;
}

export interface ReviewState<Comment extends CommentView = CommentView> {
  id: string;
  role: "owner" | "reviewer";
  you: { id: string; name: string | null };
  /** The revision that the comments' spans refer to. Only a review that streams its changed comments has one. */
  revision?: number;
  comments: Comment[];
  limits: Limits;
  /** For the owner only. */
  sharing?: SharingView;
}
