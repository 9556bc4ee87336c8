// What the page is sent. Types only, so that the browser code can share them.
import type { TextReviewState } from "../../lib/review/text/view.ts";

export interface DocumentReviewState extends TextReviewState {
  /** "document" or "answer". */
  noun: string;
  /** It is shown line for line. */
  isPlain: boolean;
  /** Why the page is not the file as it is now, or what to know of its conversion. */
  warning?: string;
}
