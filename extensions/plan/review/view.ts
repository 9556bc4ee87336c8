// What the review page is sent. Types only, so that the browser code can share them.

import type { Heading } from "../../../lib/markdown/render.ts";
import type { CommentView, ReviewState, Span } from "../../../lib/review/view.ts";

export type Status = "draft" | "pending" | "changes-requested" | "approved" | "cancelled";

export interface PlanComment extends CommentView {
  /** Where the quote is in the revision shown. */
  span: Span | null;
  /** The revision that it was written on. */
  revision: number;
}

/** An approved plan's work that has not started. Without a `failure`, it is about to. */
export interface Start {
  failure?: string;
}

export interface PlanReviewState extends ReviewState<PlanComment> {
  title: string;
  status: Status;
  revision: number;
  markdown: string;
  html: string;
  outline: Heading[];
  /** What an approval would start. */
  steps: string[];
  /** Why there are none. */
  whyNoSteps?: string;
  start?: Start;
  /** What an approval can also do. */
  offers: { worktree: boolean; cards: boolean };
  /** The other agent whose plan this is. */
  guest: string | null;
}

export interface DiffRow {
  kind: "same" | "added" | "removed";
  /** Line numbers in the older and the newer revision. */
  before?: number;
  after?: number;
  parts: { text: string; changed: boolean }[];
}
