import type { CustomMessageEntryDraft } from "@earendil-works/pi-coding-agent";
import type { Needs } from "../../lib/hub/extension.ts";
import { depth } from "./child/protocol.ts";
import { type BackgroundCall, CALL_ENTRY, RESULT_MESSAGE } from "./entries.ts";
import { reportOf } from "./report.ts";
import type { RunStore } from "./run-store.ts";
import { isActive, type RunRecord } from "./view.ts";

type Message = Omit<CustomMessageEntryDraft, "type">;
type InboxServices = Needs<"pi" | "session" | "notices">;

/**
 * Brings background results to the model: between two turns of a run, or once Pi is idle. Pi's own queue would lose
 * them on Escape. Each call is noted in the session, so a result outlasts the Pi that was waiting for it.
 */
export class Inbox {
  readonly #services: InboxServices;
  readonly #store: RunStore;
  readonly #awaited = new Set<Promise<void>>();
  readonly #arrived: Message[] = [];
  /** Whether the results that have arrived should start a run if Pi is idle. False once the person has aborted. */
  #wakes = false;
  #closed = false;

  constructor(services: InboxServices, store: RunStore) {
    this.#services = services;
    this.#store = store;
    const { pi } = services;
    const take = (): CustomMessageEntryDraft[] =>
      this.#take().map((message) => ({ type: "custom_message", ...message }));

    pi.on("turn_end", ({ entries, toolResults, outcome }) =>
      this.#arrived.length > 0 && toolResults.length > 0 && outcome === "completed"
        ? { entries: [...entries, ...take()] }
        : undefined,
    );
    pi.on("agent_before_settle", async ({ entries, outcome }, { hasUI, signal }) => {
      // Print mode and a subagent exit when they settle, so they must wait for the results here.
      if ((hasUI && depth() === 0) || outcome !== "completed") return undefined;
      const aborted = new Promise((resolve) => signal?.addEventListener("abort", resolve));
      await Promise.race([Promise.all(this.#awaited), aborted]);
      return this.#arrived.length > 0 ? { entries: [...entries, ...take()], continue: true } : undefined;
    });
    pi.on("agent_settled", ({ aborted }) => {
      if (aborted) this.#wakes = false;
    });
  }

  expect(call: BackgroundCall, outcome: Promise<RunRecord[]>): void {
    const { pi, session, notices } = this.#services;
    pi.appendEntry(CALL_ENTRY, call);
    const awaited = notices.attempt(async () => {
      const runs = await outcome.finally(() => this.#awaited.delete(awaited));
      if (this.#closed) return;
      this.#arrived.push(this.#messageOf(call, runs));
      this.#wakes ||= runs.some(({ status }) => status === "failed") || runs.every(({ status }) => status === "done");
      session.whenIdle(() => this.#send());
    });
    this.#awaited.add(awaited);
  }

  /** For calls whose Pi ended before their results came. It starts no run, since a resume should not. */
  deliverMissed(calls: BackgroundCall[]): void {
    for (const call of calls) {
      const runs = call.runs.flatMap((id) => this.#store.get(id) ?? []);
      if (!runs.some(isActive)) this.#services.pi.sendMessage(this.#messageOf(call, runs));
    }
  }

  /** Results that are still undelivered are read from the store when the session is resumed. */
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
      this.#services.pi.sendMessage(message, { triggerTurn: wakes && message === messages.at(-1) });
    }
  }

  #messageOf(call: BackgroundCall, runs: RunRecord[]): Message {
    const { text, details } = reportOf(runs, call.chain, this.#store);
    const content = `Background work ${call.runs[0]} has ended.\n\n${text || "Its record is no longer kept."}`;
    return { customType: RESULT_MESSAGE, content, display: true, details: { ...details, errand: call.runs[0] } };
  }
}
