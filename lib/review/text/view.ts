// What the page of a plan or a document is sent. Types only, so that the browser code can share them.
import type { Heading } from "../../markdown/render.ts";
import type { CommentView, ReviewState, Span } from "../view.ts";

export interface TextComment extends CommentView {
  /** Where the quote is in the revision shown. */
  span: Span | null;
  /** The revision that it was written on. */
  revision: number;
}

export interface TextReviewState extends ReviewState<TextComment> {
  title: string;
  revision: number;
  /** The earlier ones that it can be compared with, oldest first. */
  earlier: number[];
  markdown: string;
  html: string;
  outline: Heading[];
  /** For the owner only: what they type to open it again. */
  command?: string;
  /** For the owner only: what the text names that is a file of the project. */
  files?: string[];
}

export interface DiffRow {
  kind: "same" | "added" | "removed";
  /** Line numbers in the older and the newer revision. */
  before?: number;
  after?: number;
  parts: { text: string; changed: boolean }[];
}
