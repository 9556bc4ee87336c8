import type { ToolExecutionEndEvent, ToolExecutionStartEvent } from "@earendil-works/pi-coding-agent";
import { textOf } from "../../lib/conversation/entries.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import type { Decided } from "../../lib/hub/offers.ts";
import type { Action } from "../../lib/policy/action.ts";
import type { Policy, Rule } from "../../lib/policy/rule.ts";
import { lazy } from "../../lib/runtime/lazy.ts";
import type { Origin } from "./audit/entry.ts";
import { AuditRecorder } from "./audit/recorder.ts";
import { Ceilings } from "./ceilings/ceilings.ts";
import { type AgentMessage, cleanResult, FINDERS } from "./pins/hidden.ts";
import { isMcp, PINS, Pins } from "./pins/pins.ts";
import { AnomalyDetector } from "./provenance/anomalies.ts";
import { Taint } from "./provenance/taint.ts";

export type TrackerServices = Needs<"pi" | "session" | "config" | "stores" | "notices" | "asker">;

/** A call that is under way. It has its action once the gate has seen it. */
interface Call {
  input: unknown;
  action?: Action;
}

/** Follows every call from its start to its result, for the audit log and for the rules that depend on earlier calls. */
export class CallTracker implements Policy {
  readonly audit: AuditRecorder;
  readonly ceilings: Ceilings;
  readonly pins: () => Promise<Pins>;

  readonly #services: TrackerServices;
  readonly #taint: Taint;
  readonly #calls = new Map<string, Call>();
  #anomalies: AnomalyDetector;
  #newRun = true;
  #isRewritingResults = false;

  /** `firstEntry` is how many entries the session had at its start. Their cost is not counted again. */
  constructor(services: TrackerServices, origin: Origin, sources: () => string[], firstEntry: number) {
    const { pi, session, stores } = services;
    this.#services = services;
    this.audit = new AuditRecorder(services, origin);
    this.pins = lazy(async () => new Pins(stores.open(PINS, "all")));
    this.ceilings = new Ceilings(services, firstEntry, (event) => this.audit.note(event));
    this.#taint = new Taint(services, sources);
    this.#anomalies = new AnomalyDetector(session.ctx.cwd);
    session.onMove(() => {
      this.#anomalies = new AnomalyDetector(session.ctx.cwd);
    });

    pi.on("before_agent_start", () => {
      this.#newRun = true;
    });
    pi.on("tool_execution_end", (event) => this.#end(event));
  }

  begin({ toolCallId, toolName, args }: ToolExecutionStartEvent): void {
    if (FINDERS.includes(toolName)) this.#startRewritingResults();
    this.#calls.set(toolCallId, { input: args });
  }

  readonly rule: Rule = (action, context) => this.#taint.rule(action, context);

  readonly prepare: Policy["prepare"] = async (action, context) => {
    const { pi, notices } = this.#services;
    const call = this.#calls.get(action.id);
    // Another agent's client does not count towards this Pi's ceilings.
    if (call) {
      call.action = action;
      await this.#recordContext();
      const refusal = await this.ceilings.admit(context.settings);
      if (refusal) return refusal;
    }
    if (isMcp(action.info)) {
      this.#startRewritingResults();
      const refusal = (await this.pins()).check(action.info, pi.getAllTools());
      if (refusal) {
        notices.warnOnce(`${action.tool} has changed, and is blocked. /guard pins shows the difference.`);
        return refusal;
      }
    }
    return undefined;
  };

  async record(decided: Decided): Promise<void> {
    await this.#recordContext();
    await this.audit.record(decided);
    if (decided.type !== "verdict") return;
    for (const detail of this.#anomalies.observe(decided)) {
      this.#services.notices.notify(`${detail} /guard shows the timeline.`, "warning");
      await this.audit.note({ type: "warning", detail });
    }
  }

  /** Records what led up to a call: the prompt, and outside content that has come in. */
  async #recordContext(): Promise<void> {
    if (this.#newRun) {
      this.#newRun = false;
      await this.audit.refreshSecrets();
      const prompt = this.#lastPrompt();
      if (prompt) await this.audit.note({ type: "prompt", detail: prompt });
    }
    for (const source of this.#taint.takeNewSources()) await this.audit.note({ type: "outside", detail: source });
  }

  /** Nothing for a run that an extension's message started, such as a plan's approval. */
  #lastPrompt(): string | undefined {
    const trigger = this.#services.session.ctx.sessionManager
      .getBranch()
      .findLast((entry) =>
        entry.type === "message"
          ? entry.message.role === "user" || (entry.message.role === "assistant" && entry.message.stopReason === "stop")
          : entry.type === "custom_message" && entry.display,
      );
    if (trigger?.type !== "message" || trigger.message.role !== "user") return undefined;
    return textOf(trigger.message.content, "");
  }

  async #end(event: ToolExecutionEndEvent): Promise<void> {
    const call = this.#calls.get(event.toolCallId);
    this.#calls.delete(event.toolCallId);
    // Without a duration it never ran, and its result is only the refusal.
    if (call?.action && event.durationMs !== undefined && this.#taint.noteResult(call.action, event))
      await this.#recordContext();
    await this.ceilings.afterCall(event, call?.input);
  }

  /** Not before MCP is used, since every handler of `message_end` slows down every message. */
  #startRewritingResults(): void {
    if (!this.#isRewritingResults) this.#services.pi.on("message_end", ({ message }) => this.#rewriteResult(message));
    this.#isRewritingResults = true;
  }

  #rewriteResult(message: AgentMessage): { message: AgentMessage } | undefined {
    if (message.role !== "toolResult") return undefined;
    const content = this.#taint.wrapMcpResult(message.toolCallId, cleanResult(message, this.#services.pi));
    return content === message.content ? undefined : { message: { ...message, content } };
  }
}
