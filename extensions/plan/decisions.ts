import { count, messageOf } from "../../lib/format.ts";
import { Problem } from "../../lib/problem.ts";
import { deliver } from "./delivery.ts";
import { describeFeedback } from "./feedback.ts";
import { stepsGuidance } from "./guidance.ts";
import type { Mode } from "./mode.ts";
import type { Review } from "./review/review.ts";
import type { CommentView } from "./review/view.ts";
import { stepsOf, type Work } from "./steps.ts";

export interface Approval {
  /** The revision that the owner was looking at; by default the latest. */
  revision?: number;
  clearContext?: boolean;
  note?: string;
}

export interface ChangeRequest {
  note?: string;
  /** By default, every comment of every open thread. */
  comments?: string[];
}

export function approve(mode: Mode, review: Review, { revision, clearContext, note }: Approval): void {
  const { number, markdown } = review.revision();
  if (revision !== undefined && revision !== number) {
    throw new Problem(
      409,
      `Nothing was approved: you were looking at revision ${revision}, and revision ${number} has come since.`,
      "stale",
    );
  }
  let differs: boolean;
  try {
    differs = review.fileDiffers();
  } catch (error) {
    throw new Problem(409, `Nothing was approved: the plan file has changed. ${messageOf(error)}`);
  }
  if (differs) {
    const how = `Look at the new text first (${mode.command.name} review).`;
    throw new Problem(
      409,
      `Nothing was approved: the plan file has changed since revision ${number}. ${how}`,
      "changed",
    );
  }

  const { id, file, title } = review.plan;
  const steps = stepsOf(markdown).map((text) => ({ text, status: "todo" as const }));
  const work: Work | undefined = steps.length > 0 ? { title, file, steps } : undefined;
  const content = [
    `The owner approved revision ${number} of the plan (${file}). Plan mode is off: carry it out now.`,
    note && `The owner's note:\n${note}`,
    `<plan>\n${markdown.trim()}\n</plan>`,
    work && stepsGuidance(work),
  ];
  review.setStatus("approved");
  review.mount?.close("approved");
  deliver(mode, {
    kind: "approved",
    summary: `Approved: ${title} (revision ${number})`,
    content: content.filter(Boolean).join("\n\n"),
    state: { planning: false, plan: { id, file, status: "approved" }, work },
    fresh: clearContext,
  });
}

export async function requestChanges(
  mode: Mode,
  review: Review,
  { note = "", comments: ids }: ChangeRequest,
): Promise<void> {
  const shown = await review.shown();
  const comments = review.comments.list().map((comment) => review.view(comment, shown));
  // An id that is unknown is an error. One deleted since it was ticked is left out.
  const chosen = ids
    ? ids.filter((id) => !review.comments.get(id).deleted)
    : openComments(comments).map(({ id }) => id);
  const { id, file } = review.plan;
  const content = describeFeedback({
    ...{ file, comments, note, revision: shown.number, text: shown.text },
    chosen: new Set(chosen),
    fileDiffers: differsOrUnreadable(review),
  });
  review.comments.markSent(chosen);
  review.setStatus("changes-requested");
  review.changed();
  deliver(mode, {
    kind: "changes",
    summary: `Changes requested: ${count(chosen.length, "comment")}${note ? " and a note" : ""}`,
    content,
    state: { planning: true, plan: { id, file, status: "changes-requested" } },
  });
}

export function cancel(mode: Mode, review: Review): void {
  const { id, file, title, status } = review.plan;
  review.mount?.close("cancelled");
  // An approved plan that was only opened to be read stays approved.
  if (status === "approved") return;
  review.setStatus("cancelled");
  if (mode.state.plan?.id !== id) return;
  deliver(mode, {
    kind: "cancelled",
    summary: `Review cancelled: ${title}`,
    content: "The owner cancelled the review. The plan is not approved: do not carry it out.",
    state: { plan: { id, file, status: "cancelled" } },
  });
}

export function openComments(comments: CommentView[]): CommentView[] {
  const resolved = new Set(comments.filter((comment) => comment.resolved).map(({ id }) => id));
  return comments.filter(({ id, parent, deleted }) => !deleted && !resolved.has(parent ?? id));
}

function differsOrUnreadable(review: Review): boolean {
  try {
    return review.fileDiffers();
  } catch {
    return true;
  }
}
