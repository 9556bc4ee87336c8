import type { ExtensionAPI, ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import type { Extension } from "../../lib/hub/extension.ts";
import type { Command } from "../../lib/hub/registry.ts";
import { processState } from "../../lib/runtime/process-state.ts";
import type { Decision } from "./delivery.ts";
import type { Told } from "./guidance.ts";
import type { Status } from "./review/view.ts";
import type { PlanReviews } from "./reviews.ts";
import type { Work } from "./steps.ts";
import { progressLines } from "./terminal.ts";

export const STATE_ENTRY = "belay-plan";
/** Set while an approval starts a fresh conversation, which Pi would give the default model. */
export const chosenModel = processState<Pick<ExtensionContext, "model" | "thinkingLevel">>("plan.chosenModel");
const stateAtFork = processState<PlanState>("plan.stateAtFork");

/** Kept in the Pi session, one whole copy per change, so that it follows resume, compaction and `/reload`. */
export interface PlanState {
  planning: boolean;
  /** The plan that this conversation is about. */
  plan?: { id: string; file: string; status: Status };
  /** The approved plan's steps. */
  work?: Work;
  /** Decisions that were taken while the agent was busy. */
  waiting?: Decision[];
}

const NEVER_PLANNED: PlanState = { planning: false };

export function isUndecided(status: Status | undefined): boolean {
  return status === "pending" || status === "changes-requested";
}

/** Plan mode: whether it is on, and what the terminal shows of it. */
export class Mode {
  readonly extension: Extension;
  readonly pi: ExtensionAPI;
  readonly command: Command;
  /** False where another package holds the `plan` tool. */
  hasTool = false;
  /** Withdraws the question about the plan that is open in the owner's chat. */
  remoteQuestion: AbortController | undefined;
  /** Hears whether an approval's worktree could be entered. */
  onStart: ((failure?: string) => void) | undefined;
  #state = NEVER_PLANNED;
  #hasWidget = false;

  constructor(extension: Extension, command: Command) {
    this.extension = extension;
    this.pi = extension.pi;
    this.command = command;
  }

  get state(): PlanState {
    return this.#state;
  }

  update(change: Partial<PlanState>): void {
    this.#state = { ...this.#state, ...change };
    this.pi.appendEntry(STATE_ENTRY, this.#state);
    if (this.#state.plan?.status !== "pending") this.remoteQuestion?.abort();
    this.#paint();
  }

  /** An unfinished plan is taken up again, but a new request never writes over one that was submitted. */
  enter(newRequest = false): void {
    const { planning, plan } = this.#state;
    const finished = plan?.status === "approved" || plan?.status === "cancelled";
    const anew = planning ? newRequest && plan?.status !== "draft" : newRequest || finished;
    this.update({ planning: true, plan: anew ? undefined : plan });
  }

  toggle(): void {
    if (this.#state.planning) {
      this.update({ planning: false });
      this.extension.notices.notify("Plan mode is off. The agent can change files again.");
    } else {
      this.enter();
      this.extension.notices.notify(
        `Plan mode is on: the agent can look but not change. Say what to plan; ${this.command.name} leaves it.`,
      );
    }
  }

  /** Reads the state from the session, and follows the session from then on. */
  async restore(event: SessionStartEvent, reviews: () => Promise<PlanReviews>): Promise<void> {
    const { pi } = this;
    const { session, notices } = this.extension;
    const forked = stateAtFork.take();
    if (forked) this.#moveFrom(forked);
    else this.#state = this.#saved();
    this.#paint();

    const chosen = chosenModel.value;
    if (chosen?.model) await pi.setModel(chosen.model);
    if (chosen?.thinkingLevel) pi.setThinkingLevel(chosen.thinkingLevel);

    const followStore = (): Promise<void> =>
      notices.attempt(async () => isUndecided(this.#state.plan?.status) && (await reviews()).followStore());
    session.onMove(() => this.#paint());
    pi.on("session_tree", () => {
      this.#moveFrom(this.#state);
      return followStore();
    });
    pi.on("session_shutdown", ({ reason }) => {
      if (reason === "fork") stateAtFork.value = this.#state;
    });
    this.extension.keepTold(async (run) => {
      // A decision that starts the run says itself what mode follows.
      const told = run?.messageType === "custom" && (run.message.details as Partial<Told> | undefined)?.told;
      // A conversation that never planned loads nothing.
      if (told || this.#state === NEVER_PLANNED) return undefined;
      return (await import("./guidance.ts")).reminder(this);
    });

    if (this.#state.waiting?.length) (await import("./delivery.ts")).deliverLeftOver(this);
    else if (event.reason !== "new") {
      await followStore();
      if (this.#state.plan?.status === "pending")
        notices.notify(`A plan is waiting for your review. Open it with ${this.command.name} review.`);
    }
  }

  /** Going back to before plan mode began is not leaving it. */
  #moveFrom(before: PlanState): void {
    this.#state = this.#saved();
    if (before.waiting && !before.planning) this.onStart?.("The conversation went to another branch first.");
    if (before.planning) this.update(before);
    else if (this.#state.waiting) this.update({ waiting: undefined });
    else this.#paint();
  }

  #saved(): PlanState {
    const entries = this.extension.session.ctx.sessionManager.getBranch();
    const entry = entries.findLast((one) => one.type === "custom" && one.customType === STATE_ENTRY);
    return entry?.type === "custom" ? (entry.data as PlanState) : NEVER_PLANNED;
  }

  #paint(): void {
    const { planning, plan, work } = this.#state;
    const reviewing = plan?.status === "pending" ? "in review" : undefined;
    this.extension.notices.setStatus(
      "plan",
      planning ? `plan mode (${reviewing ?? "read-only"})` : reviewing && `plan ${reviewing}`,
    );
    const lines = work && !planning ? progressLines(work, this.extension.session.ctx) : undefined;
    if (lines || this.#hasWidget) this.extension.session.ctx.ui.setWidget(STATE_ENTRY, lines);
    this.#hasWidget = lines !== undefined;
  }
}
