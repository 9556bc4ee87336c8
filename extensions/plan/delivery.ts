import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Told } from "./guidance.ts";
import { chosenModel, type Mode, type PlanState, STATE_ENTRY } from "./mode.ts";
import { DECISION } from "./terminal.ts";

export interface Decision {
  kind: "approved" | "changes" | "cancelled";
  /** One line for the person. */
  summary: string;
  /** The message for the model. */
  content: string;
  /** What changes at the moment that the model is told. */
  state: Partial<PlanState>;
  /** Start a conversation that holds only this message. */
  fresh?: boolean;
  /** Go to a new worktree first, whose name is made from this. */
  worktree?: string;
  /** The agent is told, and not set off. */
  quiet?: boolean;
}

/**
 * Hands a decision to the agent once it is idle. Pi's own queue would lose it on Escape, and would let an approval
 * lift the read-only rule in the middle of a run that has not heard of it.
 */
export function deliver(mode: Mode, decision: Decision): void {
  const { session, notices } = mode.extension;
  if (session.ctx.isIdle() && !mode.state.waiting) {
    send(mode, decision);
    return;
  }
  mode.update({ waiting: [...(mode.state.waiting ?? []), decision] });
  notices.notify(`${decision.summary}. The agent gets this when its turn ends.`);
  session.whenIdle(() => {
    const [next, ...rest] = mode.state.waiting ?? [];
    if (!next) return;
    mode.update({ waiting: rest.length > 0 ? rest : undefined });
    send(mode, next);
  });
}

/** For decisions that were still waiting when Pi last stopped. Resuming a session should not set the agent off. */
export function deliverLeftOver(mode: Mode): void {
  for (const decision of mode.state.waiting ?? []) {
    mode.update({ ...decision.state, waiting: undefined });
    mode.pi.sendMessage(messageOf(decision));
    if (decision.worktree)
      mode.extension.notices.notify("It was to be done in a worktree, which has not been made.", "warning");
  }
  mode.extension.notices.notify("Your last decision had not reached the agent. It has it now: tell it to go on.");
}

function send(mode: Mode, decision: Decision): void {
  const { pi } = mode;
  const { notices } = mode.extension;
  const message = messageOf(decision);
  if (decision.worktree !== undefined) {
    mode.command.withContext((ctx) => sendInWorktree(mode, decision, ctx));
    return;
  }
  mode.update(decision.state);
  if (!decision.fresh) {
    pi.sendMessage(message, { triggerTurn: decision.kind !== "cancelled" && !decision.quiet });
    if (decision.kind === "cancelled" && mode.state.planning) {
      notices.notify(`Plan mode is still on; ${mode.command.name} leaves it. The plan and its comments are kept.`);
    }
    return;
  }
  mode.command.withContext(async (ctx) => {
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
  });
}

/** Plan mode stays on until the move is made, so that no work can start in the checkout that it was to be kept from. */
async function sendInWorktree(mode: Mode, decision: Decision, ctx: ExtensionCommandContext): Promise<void> {
  const { command } = mode;
  const { offers, notices } = mode.extension;
  try {
    if (!offers.worktree) throw new Error("The worktree extension is off.");
    await offers.worktree.enter(ctx, { about: decision.worktree }, () => {
      mode.onStart?.();
      send(mode, { ...decision, worktree: undefined });
    });
  } catch (error) {
    mode.onStart?.((error as Error).message);
    mode.update({ plan: decision.state.plan });
    notices.notify(
      `The plan is approved, but its work has not started. ${(error as Error).message}\n${command.name} approve starts it here.`,
      "error",
    );
  }
}

function messageOf({ kind, content, summary }: Decision): Parameters<ExtensionAPI["sendMessage"]>[0] {
  const told: Partial<Told> = kind === "approved" ? { told: "working" } : {};
  return { customType: DECISION, content, display: true, details: { summary, ...told } };
}
