import type { Session } from "../../hub/session.ts";
import type { Activity } from "../view.ts";

/** What the agent is doing, as Pi's events tell it. */
export class ActivityTracker {
  readonly #session: Session;
  #isRunning: boolean;
  #hasDialog = false;
  #ending: Activity = "stopped";

  /** `onSettled` comes before the `onChange` for the end of a run. */
  constructor(session: Session, onChange: () => void, onSettled: (hasFailed: boolean) => void) {
    const { pi } = session;
    this.#session = session;
    this.#isRunning = !session.localCtx.isIdle();
    pi.on("agent_start", () => {
      this.#isRunning = true;
      onChange();
    });
    pi.on("agent_end", ({ messages }) => {
      const hasFailed = messages.findLast((one) => one.role === "assistant")?.stopReason === "error";
      this.#ending = hasFailed ? "failed" : "stopped";
    });
    pi.on("agent_settled", () => {
      this.#isRunning = false;
      onSettled(this.#ending === "failed");
      onChange();
    });
    pi.on("ui_prompt_start", () => {
      this.#hasDialog = true;
      onChange();
    });
    pi.on("ui_prompt_end", () => {
      this.#hasDialog = false;
      onChange();
    });
  }

  get now(): Activity {
    if (this.#hasDialog) return "waiting";
    // What looked like a run when this began may have been a compaction, whose end is no `agent_settled`.
    return this.#isRunning && this.#session.isLive && !this.#session.localCtx.isIdle() ? "working" : this.#ending;
  }
}
