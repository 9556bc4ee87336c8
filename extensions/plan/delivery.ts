import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Message } from "../../lib/pi/keep-in-context.ts";
import type { SentDetails } from "../../lib/review/agent/agent.ts";
import { messageOf } from "../../lib/text/format.ts";
import type { PlanMode } from "./mode.ts";
import { chosenModel, DECISION_MESSAGE, type Decision, type ModeDetails, STATE_ENTRY } from "./state.ts";

/** A decision's message. */
export interface Prepared {
  content: Message["content"];
  summary: string;
  onDelivered?(): void;
}

type Prepare = (decision: Decision) => Promise<Prepared | undefined>;

export const asStored: Prepare = async ({ content = "", summary }) => ({ content, summary });

/** A decision that has to wait is stored in the session, where it outlasts a crash. */
export async function sendDecision(
  mode: PlanMode,
  review: string,
  decision: Decision,
  prepare = asStored,
): Promise<void> {
  // After an approval or a cancellation, a request for changes that still waits would ask for what cannot be done.
  const isWithdrawn = ({ kind, state }: Decision): boolean => kind === "changes" && state.plan?.id === review;
  if (decision.kind !== "changes" && mode.state.waiting?.some(isWithdrawn)) {
    dropWaiting(mode, isWithdrawn);
    mode.extension.notices.notify("Your request for changes had not reached the agent, and is withdrawn.", "warning");
  }
  let hasWaited = false;
  const stopWaiting = (): void => {
    if (hasWaited) dropWaiting(mode, (one) => one === decision);
  };
  await (await mode.extension.reviews()).agent.outbox.send({
    review,
    kind: decision.kind === "changes" ? "changes" : "decision",
    choices: decision.feedback?.choices ?? [],
    summary: decision.summary,
    onWait: () => {
      hasWaited = true;
      mode.update({ waiting: [...(mode.state.waiting ?? []), decision] });
    },
    prepare: async () => {
      // The conversation may have gone to a branch that it was not meant for.
      if (hasWaited && !mode.state.waiting?.includes(decision)) return undefined;
      const prepared = await prepare(decision);
      if (!prepared) return void stopWaiting();
      return () => {
        stopWaiting();
        deliver(mode, decision, messageFor(decision, prepared));
        prepared.onDelivered?.();
      };
    },
  });
}

function dropWaiting(mode: PlanMode, isDropped: (decision: Decision) => boolean): void {
  const rest = mode.state.waiting?.filter((one) => !isDropped(one));
  mode.update({ waiting: rest?.length ? rest : undefined });
}

/** For decisions that were still waiting when Pi last stopped. Resuming a session should not start a turn. */
export async function deliverLeftOver(mode: PlanMode, prepare: Prepare): Promise<void> {
  const { pi, notices } = mode.extension;
  let isAnyLeft = false;
  for (const decision of mode.state.waiting ?? []) {
    const prepared = await prepare(decision);
    mode.update({ ...(prepared && decision.state), waiting: undefined });
    if (!prepared) continue;
    isAnyLeft = true;
    pi.sendMessage(messageFor(decision, prepared));
    prepared.onDelivered?.();
    if (decision.worktree) notices.notify("It was to be done in a worktree, which has not been made.", "warning");
  }
  if (isAnyLeft) notices.notify("Your last decision had not reached the agent. It has it now: tell it to go on.");
}

function deliver(mode: PlanMode, decision: Decision, message: Message): void {
  const { command } = mode;
  const { pi, notices } = mode.extension;
  if (decision.worktree !== undefined) {
    command.withContext((ctx) => deliverInWorktree(mode, decision, message, ctx));
    return;
  }
  mode.update(decision.state);
  if (decision.fresh) {
    command.withContext((ctx) => deliverInNewSession(mode, decision, message, ctx));
    return;
  }
  pi.sendMessage(message, { triggerTurn: decision.kind !== "cancelled" && !decision.quiet });
  if (decision.kind === "cancelled" && mode.state.planning) {
    notices.notify(`Plan mode is still on; ${command.name} leaves it. The plan and its comments are kept.`);
  }
}

async function deliverInNewSession(
  mode: PlanMode,
  decision: Decision,
  message: Message,
  ctx: ExtensionCommandContext,
): Promise<void> {
  const { pi, notices } = mode.extension;
  await mode.settleModel();
  chosenModel.value = { model: ctx.model, thinkingLevel: ctx.thinkingLevel };
  const { cancelled } = await ctx.newSession({
    parentSession: ctx.sessionManager.getSessionFile(),
    setup: async (session) => void session.appendCustomEntry(STATE_ENTRY, decision.state),
    withSession: (next) => {
      chosenModel.value = undefined;
      return next.sendMessage(message, { triggerTurn: true });
    },
  });
  chosenModel.value = undefined;
  if (!cancelled) return;
  notices.notify("Another extension stopped the new conversation, so the work starts in this one.", "warning");
  pi.sendMessage(message, { triggerTurn: true });
}

/** Plan mode stays on until the move is made, so that no work can start in the checkout that is being left. */
async function deliverInWorktree(
  mode: PlanMode,
  decision: Decision,
  message: Message,
  ctx: ExtensionCommandContext,
): Promise<void> {
  const { offers, notices } = mode.extension;
  try {
    if (!offers.worktree) throw new Error("The worktree extension is off.");
    await offers.worktree.enter(ctx, { about: decision.worktree }, () => {
      mode.onStart?.();
      deliver(mode, { ...decision, worktree: undefined }, message);
    });
  } catch (error) {
    const failure = messageOf(error);
    mode.onStart?.(failure);
    mode.update({ plan: decision.state.plan });
    notices.notify(
      `The plan is approved, but its work has not started. ${failure}\n${mode.command.name} approve starts it here.`,
      "error",
    );
  }
}

function messageFor({ kind, state }: Decision, { content, summary }: Prepared): Message {
  const details: ModeDetails & SentDetails = {
    summary,
    review: state.plan?.id,
    ...(kind === "approved" && { told: "working" }),
  };
  return { customType: DECISION_MESSAGE, content, display: true, details };
}
