import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Message } from "../../lib/pi/keep-in-context.ts";
import { Outbox } from "../../lib/review/outbox.ts";
import type { PlanMode } from "./mode.ts";
import { chosenModel, DECISION_MESSAGE, type Decision, type ModeDetails, STATE_ENTRY } from "./state.ts";

/** Its queue is part of the mode's state, so a decision that has to wait is stored in the session. */
export function outboxOf(mode: PlanMode): Outbox<Decision> {
  return new Outbox(mode.extension, (decision) => deliver(mode, decision), {
    get waiting() {
      return mode.state.waiting ?? [];
    },
    set waiting(decisions) {
      mode.update({ waiting: decisions.length > 0 ? decisions : undefined });
    },
  });
}

/** For decisions that were still waiting when Pi last stopped. Resuming a session should not start a turn. */
export function deliverLeftOver(mode: PlanMode): void {
  const { pi, notices } = mode.extension;
  for (const decision of mode.state.waiting ?? []) {
    mode.update({ ...decision.state, waiting: undefined });
    pi.sendMessage(messageFor(decision));
    if (decision.worktree) notices.notify("It was to be done in a worktree, which has not been made.", "warning");
  }
  notices.notify("Your last decision had not reached the agent. It has it now: tell it to go on.");
}

function deliver(mode: PlanMode, decision: Decision): void {
  const { command } = mode;
  const { pi, notices } = mode.extension;
  if (decision.worktree !== undefined) {
    command.withContext((ctx) => deliverInWorktree(mode, decision, ctx));
    return;
  }
  mode.update(decision.state);
  if (decision.fresh) {
    command.withContext((ctx) => deliverInNewSession(mode, decision, ctx));
    return;
  }
  pi.sendMessage(messageFor(decision), { triggerTurn: decision.kind !== "cancelled" && !decision.quiet });
  if (decision.kind === "cancelled" && mode.state.planning) {
    notices.notify(`Plan mode is still on; ${command.name} leaves it. The plan and its comments are kept.`);
  }
}

async function deliverInNewSession(mode: PlanMode, decision: Decision, ctx: ExtensionCommandContext): Promise<void> {
  const { pi, notices } = mode.extension;
  chosenModel.value = { model: ctx.model, thinkingLevel: ctx.thinkingLevel };
  const { cancelled } = await ctx.newSession({
    parentSession: ctx.sessionManager.getSessionFile(),
    setup: async (session) => void session.appendCustomEntry(STATE_ENTRY, decision.state),
    withSession: (next) => {
      chosenModel.value = undefined;
      return next.sendMessage(messageFor(decision), { triggerTurn: true });
    },
  });
  chosenModel.value = undefined;
  if (!cancelled) return;
  notices.notify("Another extension stopped the new conversation, so the work starts in this one.", "warning");
  pi.sendMessage(messageFor(decision), { triggerTurn: true });
}

/** Plan mode stays on until the move is made, so that no work can start in the checkout that is being left. */
async function deliverInWorktree(mode: PlanMode, decision: Decision, ctx: ExtensionCommandContext): Promise<void> {
  const { offers, notices } = mode.extension;
  try {
    if (!offers.worktree) throw new Error("The worktree extension is off.");
    await offers.worktree.enter(ctx, { about: decision.worktree }, () => {
      mode.onStart?.();
      deliver(mode, { ...decision, worktree: undefined });
    });
  } catch (error) {
    const { message } = error as Error;
    mode.onStart?.(message);
    mode.update({ plan: decision.state.plan });
    notices.notify(
      `The plan is approved, but its work has not started. ${message}\n${mode.command.name} approve starts it here.`,
      "error",
    );
  }
}

function messageFor({ kind, content, summary }: Decision): Message {
  const mode: ModeDetails = kind === "approved" ? { told: "working" } : {};
  return { customType: DECISION_MESSAGE, content, display: true, details: { summary, ...mode } };
}
