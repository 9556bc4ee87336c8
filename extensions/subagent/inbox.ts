import type { CustomMessageEntryDraft } from "@earendil-works/pi-coding-agent";
import type { Extension } from "../../lib/hub/extension.ts";
import { depth } from "./child/protocol.ts";
import { isActive } from "./figures.ts";
import type { Log } from "./log.ts";
import { reportOf } from "./report.ts";
import { ERRAND, type Errand, RESULT } from "./terminal.ts";
import type { RunRecord } from "./view.ts";

type Message = Omit<CustomMessageEntryDraft, "type">;

/**
 * Brings background results to the model: between two turns of a run, or once Pi is idle. Pi's own queue would lose
 * them on Escape. Each errand is noted in the session, so a result outlasts the Pi that was waiting for it.
 */
export class Inbox {
  readonly #extension: Extension;
  readonly #log: Log;
  readonly #awaited = new Set<Promise<void>>();
  readonly #arrived: Message[] = [];
  /** Whether what has arrived should set an idle agent off. Not so after the person has said stop. */
  #wakes = false;
  #closed = false;

  constructor(extension: Extension, log: Log) {
    this.#extension = extension;
    this.#log = log;
    const { pi } = extension;
    const take = (): CustomMessageEntryDraft[] =>
      this.#take().map((message) => ({ type: "custom_message", ...message }));

    pi.on("turn_end", ({ entries, toolResults, outcome }) =>
      this.#arrived.length > 0 && toolResults.length > 0 && outcome === "completed"
        ? { entries: [...entries, ...take()] }
        : undefined,
    );
    pi.on("agent_before_settle", async ({ entries, outcome }, { hasUI, signal }) => {
      // Print mode and a subagent end when they settle, so there is no later for them.
      if ((hasUI && depth() === 0) || outcome !== "completed") return undefined;
      const aborted = new Promise((resolve) => signal?.addEventListener("abort", resolve));
      await Promise.race([Promise.all(this.#awaited), aborted]);
      return this.#arrived.length > 0 ? { entries: [...entries, ...take()], continue: true } : undefined;
    });
    pi.on("agent_settled", ({ aborted }) => {
      if (aborted) this.#wakes = false;
    });
  }

  expect(errand: Errand, outcome: Promise<RunRecord[]>): void {
    const { pi, session, notices } = this.#extension;
    pi.appendEntry(ERRAND, errand);
    const awaited = notices.attempt(async () => {
      const runs = await outcome.finally(() => this.#awaited.delete(awaited));
      if (this.#closed) return;
      this.#arrived.push(this.#messageOf(errand, runs));
      this.#wakes ||= runs.some(({ status }) => status === "failed") || runs.every(({ status }) => status === "done");
      session.whenIdle(() => this.#send());
    });
    this.#awaited.add(awaited);
  }

  /** For errands whose Pi ended first. Resuming a session should not set the agent off. */
  deliverLeftOver(errands: Errand[]): void {
    for (const errand of errands) {
      const runs = errand.runs.flatMap((id) => this.#log.get(id) ?? []);
      if (!runs.some(isActive)) this.#extension.pi.sendMessage(this.#messageOf(errand, runs));
    }
  }

  /** What has not been delivered by now is left over for the session's next start. */
  close(): void {
    this.#closed = true;
    this.#take();
  }

  #take(): Message[] {
    this.#wakes = false;
    return this.#arrived.splice(0);
  }

  #send(): void {
    const wakes = this.#wakes;
    const messages = this.#take();
    for (const message of messages) {
      this.#extension.pi.sendMessage(message, { triggerTurn: wakes && message === messages.at(-1) });
    }
  }

  #messageOf(errand: Errand, runs: RunRecord[]): Message {
    const { text, details } = reportOf(runs, errand.chain, this.#log);
    const content = `Background work ${errand.runs[0]} has ended.\n\n${text || "Its record is no longer kept."}`;
    return { customType: RESULT, content, display: true, details: { ...details, errand: errand.runs[0] } };
  }
}
