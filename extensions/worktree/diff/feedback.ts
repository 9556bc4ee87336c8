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

/** Hands the chosen comments to the agent once it is idle. Only then do they count as sent, so a crash loses none. */
export async function sendToAgent(position: Position, review: DiffReview, request: ChangeRequest): Promise<void> {
  const { extension } = position;
  const { session, notices } = extension;
  const { dir, base } = review.comparison;
  const { note = "" } = request;
  const comments = await review.placed(await review.comparison.list().catch(() => undefined));
  const chosen = chooseComments(review, comments, request);
  if (chosen.length === 0 && !note) throw new Problem(400, "There is nothing to send. Write a comment or a note.");
  const summary = `Diff review: ${summaryOf(chosen, note)}`;
  const threads = describeThreads(comments, new Set(chosen), "diff", placeOf);

  review.waiting = true;
  if (!session.ctx.isIdle()) notices.notify(`${summary}. The agent gets this when its turn ends.`);
  review.changed();
  session.whenIdle(() => {
    const content = [
      `The owner reviewed the changes in ${dir} against ${sanitizeLine(base.label)}.`,
      dir !== position.top && "This conversation is in another checkout: go there with the worktree tool first.",
      note && `The owner's note:\n${note}`,
      ...threads,
      "Make the changes that are asked for, or say why not. Then say briefly what you did about each.",
    ];
    const message = { customType: COMMENTS, content: content.filter(Boolean).join("\n\n"), display: true };
    extension.pi.sendMessage({ ...message, details: { summary } }, { triggerTurn: true });
    review.waiting = false;
    // One that was edited meanwhile has not been sent as it now reads.
    const asRead = comments.filter(({ id, edits }) => chosen.includes(id) && review.comments.get(id).edited === edits);
    review.comments.markSent(asRead.map(({ id }) => id));
    review.changed();
  });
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
