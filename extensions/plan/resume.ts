import type { SessionStartEvent } from "@earendil-works/pi-coding-agent";
import type { PlanMode } from "./mode.ts";
import type { PlanReviews } from "./reviews.ts";
import { isUndecided } from "./state.ts";

/** Catches up with what was decided while this conversation was closed, or on another branch. */
export async function resume(
  mode: PlanMode,
  event: SessionStartEvent,
  reviews: () => Promise<PlanReviews>,
): Promise<void> {
  const { pi, notices } = mode.extension;
  pi.on("session_tree", () => adoptDecision(mode, reviews));
  if (mode.state.waiting?.length) {
    const [{ asStored, deliverLeftOver }, { prepareChanges }] = [
      await import("./delivery.ts"),
      await import("./changes.ts"),
    ];
    return deliverLeftOver(mode, async (decision) => {
      const { feedback, state } = decision;
      if (!feedback || !state.plan) return asStored(decision);
      const all = await reviews();
      return prepareChanges(mode, all.registry.agent, all.review(state.plan.id), feedback);
    });
  }
  if (event.reason === "new") return;
  await adoptDecision(mode, reviews);
  if (mode.state.plan?.status === "pending") {
    notices.notify(`A plan is waiting for your review. Open it with ${mode.command.name} review.`);
  }
}

/** Takes over a decision that this conversation has not heard of: another Pi's, or one on another branch. */
export function adoptDecision(mode: PlanMode, reviews: () => Promise<PlanReviews>): Promise<void> {
  const { notices } = mode.extension;
  return notices.attempt(async () => {
    // Asked twice: a conversation with no plan in review opens no database, and opening one takes a moment.
    if (!isUndecided(mode.state.plan?.status)) return;
    const stored = (await reviews()).own()?.plan;
    const { plan, planning, waiting } = mode.state;
    if (!plan || !stored || waiting || !isUndecided(plan.status)) return;
    if (stored.status !== "approved" && stored.status !== "cancelled") return;
    mode.update({ plan: { ...plan, status: stored.status } });
    const still = planning ? ` Plan mode is still on here; ${mode.command.name} leaves it.` : "";
    notices.notify(`"${stored.title}" was ${stored.status} outside this conversation.${still}`);
  });
}
