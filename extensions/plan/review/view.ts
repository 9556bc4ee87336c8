// What the review page is sent. Types only, so that the browser code can share them.
import type { Address } from "../../../lib/http/share.ts";
import type { Heading } from "../../../lib/markdown/render.ts";

export type Status = "draft" | "pending" | "changes-requested" | "approved" | "cancelled";
export type Role = "owner" | "reviewer" | "agent";
export type CommentKind = "comment" | "replace" | "strike";

/** Offsets in the text of the rendered plan. */
export interface Span {
  start: number;
  end: number;
}

export interface CommentView {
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
  /** Where the quote is in the revision shown. */
  span: Span | null;
  /** It has a quote, and the revision shown no longer does. */
  outdated: boolean;
  /** The revision that it was written on. */
  revision: number;
  resolved: boolean;
  /** The agent has been given it. */
  sent: boolean;
  edited: boolean;
  /** How many times, which tells one wording from the next. */
  edits: number;
  /** Only its place remains, because others replied to it. */
  deleted: boolean;
  createdAt: number;
}

export interface ReviewerView {
  id: string;
  /** Null until the first post. */
  name: string | null;
  /** Null for someone who has commented and whose link has ended. */
  url: string | null;
  connected: boolean;
}

export interface SharingView {
  /** Null while sharing is off. */
  address: string | null;
  listensOn: string | null;
  publicUrl: string | null;
  addresses: Address[];
  reviewers: ReviewerView[];
}

export interface Limits {
  text: number;
  quote: number;
  name: number;
  commentsPerLink: number;
  writesPerMinute: number;
}

export interface ReviewState {
  id: string;
  role: "owner" | "reviewer";
  you: { id: string; name: string | null };
  title: string;
  status: Status;
  revision: number;
  markdown: string;
  html: string;
  outline: Heading[];
  comments: CommentView[];
  limits: Limits;
  /** For the owner only. */
  sharing?: SharingView;
}

export interface DiffRow {
  kind: "same" | "added" | "removed";
  /** Line numbers in the older and the newer revision. */
  before?: number;
  after?: number;
  parts: { text: string; changed: boolean }[];
}
