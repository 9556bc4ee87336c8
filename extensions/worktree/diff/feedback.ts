import { Problem } from "../../../lib/input/problem.ts";
import {
  blockquote,
  type ChangeRequest,
  chooseComments,
  describeThreads,
  summaryOf,
} from "../../../lib/review/feedback.ts";
import { sanitizeLine } from "../../../lib/text/format.ts";
import { COMMENTS, type Position } from "../position.ts";
import type { DiffReview } from "./review.ts";
import type { DiffComment } from "./view.ts";

const QUOTED_CHARS = 2000;

/** Comments on their way to the agent. */
export interface DiffFeedback {
  review: DiffReview;
  summary: string;
  deliver(): void;
}

export async function feedbackOf(
  position: Position,
  review: DiffReview,
  request: ChangeRequest,
): Promise<DiffFeedback> {
  const { pi } = position.extension;
  const { dir, base } = review.comparison;
  const { note = "" } = request;
  const comments = await review.placed(await review.comparison.list().catch(() => undefined));
  const chosen = chooseComments(review, comments, request);
  if (chosen.length === 0 && !note) throw new Problem(400, "There is nothing to send. Write a comment or a note.");
  const summary = `Diff review: ${summaryOf(chosen, note)}`;

  const deliver = (): void => {
    const paragraphs = [
      `The owner reviewed the changes in ${dir} against ${sanitizeLine(base.label)}.`,
      dir !== position.top && "This conversation is in another checkout: go there with the worktree tool first.",
      note && `The owner's note:\n${note}`,
      ...describeThreads(comments, chosen, "diff", placeOf),
      "Make the changes that are asked for, or say why not. Then say briefly what you did about each.",
    ];
    const content = paragraphs.filter(Boolean).join("\n\n");
    pi.sendMessage({ customType: COMMENTS, content, display: true, details: { summary } }, { triggerTurn: true });
    // Not sooner, so that a crash while they wait leaves them to be sent again.
    review.comments.markSent(chosen);
    review.changed();
  };
  return { review, summary, deliver };
}

function placeOf({ path, lines, quote, outdated }: DiffComment): string[] {
  if (path === null) return ["On the whole change."];
  const file = JSON.stringify(path).slice(1, -1);
  if (quote === null) return [`On the file ${file}.`];
  const quoted = blockquote(quote.length > QUOTED_CHARS ? `${quote.slice(0, QUOTED_CHARS)}…` : quote);
  if (!lines) return [`On lines that ${file} no longer has:`, quoted];
  const numbers = lines.start === lines.end ? lines.start : `${lines.start}-${lines.end}`;
  const remark = lines.side === "before" ? ", as it was before your change" : outdated ? ", which then read" : "";
  return [`On ${file}:${numbers}${remark}:`, quoted];
}
