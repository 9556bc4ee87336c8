import type { ReviewAgent } from "../../lib/review/agent/agent.ts";
import type { Feedback, Framing } from "../../lib/review/agent/compose.ts";
import { type ChangeRequest, summaryOf } from "../../lib/review/agent/feedback.ts";
import { decideForGuest, restoreFile } from "./decisions.ts";
import { type Prepared, sendDecision } from "./delivery.ts";
import type { PlanMode } from "./mode.ts";
import type { PlanReview } from "./review.ts";

export async function requestChanges(mode: PlanMode, review: PlanReview, request: ChangeRequest): Promise<void> {
  const { agent } = await mode.extension.reviews();
  const feedback = agent.feedbackOf(review, request);
  if (!feedback) return;
  const { id, file, guest } = review.plan;
  if (guest) {
    const composed = await agent.compose(review, feedback, framingOf(mode, review));
    if (!composed) return;
    review.comments.markSent(composed.chosen);
    const pictures = composed.content !== composed.text && "Its screenshots cannot be passed on through this tool.";
    return decideForGuest(mode, review, "changes-requested", [composed.text, pictures || undefined]);
  }
  review.setStatus("changes-requested");
  review.changed();
  await sendDecision(
    mode,
    id,
    {
      kind: "changes",
      summary: summaryFor(feedback),
      feedback,
      state: { planning: true, plan: { id, file, status: "changes-requested" } },
    },
    () => prepareChanges(mode, agent, review, feedback),
  );
}

/** The request as the review stands now, which may be a turn after it was made. */
export async function prepareChanges(
  mode: PlanMode,
  agent: ReviewAgent,
  review: PlanReview,
  feedback: Feedback,
): Promise<Prepared | undefined> {
  const composed = await agent.compose(review, feedback, framingOf(mode, review));
  if (!composed) {
    if (review.plan.status === "changes-requested") review.setStatus("pending");
    review.changed();
    return undefined;
  }
  return {
    content: composed.content,
    summary: summaryFor({ ...feedback, choices: composed.chosen }),
    onDelivered: () => {
      // The agent may have submitted a revision while this waited.
      if (review.plan.status === "pending") review.setStatus("changes-requested");
      agent.delivered(review, composed);
    },
  };
}

function summaryFor({ choices, note }: Feedback): string {
  const sent = summaryOf(choices, note);
  return sent ? `Changes requested: ${sent}` : "Changes requested";
}

function framingOf(mode: PlanMode, review: PlanReview): Framing {
  return ({ name, hasThreads, hasNote }) => ({
    opening: [`The owner asks for changes to ${name}.`],
    closing: [
      !hasNote && !hasThreads && "They gave no details, so ask what should change.",
      differsOrUnreadable(mode, review) &&
        "The file is no longer the same as that revision. Read it first, and keep what the owner changed.",
      review.isGuests
        ? "Answer threads with review_plan reply. Then submit the revised plan with the same id."
        : `Plan mode is still on. ${hasThreads ? "Answer each thread with plan reply, and revise" : "Revise"} the plan with edit or plan write, or say why not. Then call plan submit.`,
    ],
  });
}

function differsOrUnreadable(mode: PlanMode, review: PlanReview): boolean {
  try {
    restoreFile(mode, review);
    return review.fileDiffers();
  } catch {
    return true;
  }
}
