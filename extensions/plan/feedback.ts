import { blockquote, describeThreads } from "../../lib/review/feedback.ts";
import type { CommentView } from "../../lib/review/view.ts";
import { outsideBlock, sanitizeLine } from "../../lib/text/format.ts";
import type { PlanComment } from "./review/view.ts";

export interface Feedback {
  file: string;
  revision: number;
  /** The revision as rendered, in which the comments' spans are offsets. */
  text: string;
  /** Every comment of the review, in order. */
  comments: PlanComment[];
  /** Those that the owner ticked. */
  chosen: CommentView[];
  note: string;
  fileDiffers: boolean;
  /** The plan is another agent's, which has other tools. */
  isGuest: boolean;
}

const NEARBY = 60;

/** The change request as the model reads it. Nothing that a colleague wrote stands outside a marked block. */
export function describeFeedback(feedback: Feedback): string {
  const { file, revision, text, comments, chosen, note, fileDiffers, isGuest } = feedback;
  const threads = describeThreads(comments, chosen, "plan", (first) => placeOf(first, text));
  return [
    `The owner asks for changes to revision ${revision} of the plan (${file}).`,
    note && `The owner's note:\n${note}`,
    ...threads,
    !note && threads.length === 0 && "They gave no details, so ask what should change.",
    fileDiffers && "The file is no longer the same as that revision. Read it first, and keep what the owner changed.",
    isGuest
      ? "Answer threads with review_plan reply. Then submit the revised plan with the same id."
      : `Plan mode is still on. ${threads.length > 0 ? "Answer each thread with plan reply, and revise" : "Revise"} the plan with edit or plan write, or say why not. Then call plan submit.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function placeOf({ quote, span, revision, role, author }: PlanComment, text: string): string[] {
  if (quote === null) return ["On the whole plan."];
  if (!span) {
    // Not found in the plan, so these may be the commenter's own words.
    const quoted = role === "reviewer" ? outsideBlock(`colleague ${author}`, quote) : blockquote(quote);
    return [`On text quoted from revision ${revision}, which this revision does not have:`, quoted];
  }
  const before =
    text
      .slice(Math.max(0, span.start - NEARBY), span.start)
      .split("\n")
      .at(-1) ?? "";
  const after = text.slice(span.end, span.end + NEARBY).split("\n")[0] ?? "";
  const found = text.slice(span.start, span.end);
  // A few words alone may stand in many places.
  const within =
    found.length < NEARBY && (before + after).trim() ? [`in: ${sanitizeLine(before + found + after)}`] : [];
  return ["On:", blockquote(found), ...within];
}
