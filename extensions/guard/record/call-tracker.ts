import type { ToolExecutionEndEvent, ToolExecutionStartEvent } from "@earendil-works/pi-coding-agent";
import { whyNot } from "../../../lib/ask/question.ts";
import type { Extension } from "../../../lib/hub/extension.ts";
import type { Decided } from "../../../lib/hub/offers.ts";
import { Problem } from "../../../lib/input/problem.ts";
import type { Action } from "../../../lib/policy/action.ts";
import type { Policy, Rule } from "../../../lib/policy/rule.ts";
import { lazy } from "../../../lib/runtime/lazy.ts";
import { hasSqlite } from "../../../lib/runtime/platform.ts";
import { checkReadOnly } from "../../../lib/shell/read-only.ts";
import { knownSecrets } from "../../../lib/text/secrets.ts";
import { Ceilings } from "../ceilings/ceilings.ts";
import { cleanResult, FINDERS } from "../pins/hidden.ts";
import { isMcp, PINS, Pins } from "../pins/pins.ts";
import { Taint } from "../provenance/taint.ts";
import { Unusual } from "../provenance/unusual.ts";
import type { AgentMessage } from "../watch.ts";
import { fitForRecord, toAuditEvent } from "./audit-event.ts";
import { Backlog } from "./backlog.ts";
import type { AuditEvent, Origin } from "./entry.ts";
import { AUDIT, DAY_MS, Log } from "./log.ts";

/** What had to be noted when the session started. */
export interface Beginning {
  /** In a subagent, its parent's. */
  conversation(): string;
  sources(): string[];
  /** How many entries the session had. Their cost is not this Pi's. */
  firstEntry: number;
}

/** A call that is under way. It has its action once the gate has seen it. */
interface Call {
  input: unknown;
  action?: Action;
}

/** Follows every call from its start to its result, for the record and for the rules that depend on the past. */
export class CallTracker implements Policy {
  readonly ceilings: Ceilings;
  readonly log: () => Promise<Log>;
  readonly pins: () => Promise<Pins>;
  readonly origin: Origin;
  onEntry: (() => void) | undefined;

  readonly #extension: Extension;
  readonly #taint: Taint;
  #unusual: Unusual;
  readonly #calls = new Map<string, Call>();
  readonly #backlog: Backlog;
  /** The person has let calls go on for as long as the log cannot be written. */
  #goesUnrecorded = false;
  #secrets: string[] = [];
  #expiredAt = 0;
  #newRun = true;
  #editing = false;

  constructor(extension: Extension, beginning: Beginning) {
    const { pi, session, stores } = extension;
    this.#extension = extension;
    this.origin = { conversation: beginning.conversation(), subagent: session.subagent?.name };
    this.log = lazy(async () => new Log(await stores.open(AUDIT)));
    this.#backlog = new Backlog(this.log, this.origin);
    pi.on("agent_settled", async () => void (await this.#backlog.flush()));
    this.pins = lazy(async () => new Pins(await stores.open(PINS, "all")));
    this.ceilings = new Ceilings(extension, beginning.firstEntry, (event) => this.note(event));
    this.#taint = new Taint(extension, beginning.sources);
    this.#unusual = new Unusual(session.ctx.cwd);
    session.onMove(() => {
      this.#unusual = new Unusual(session.ctx.cwd);
    });

    pi.on("before_agent_start", () => {
      this.#newRun = true;
    });
    pi.on("tool_execution_end", (event) => this.#end(event));
  }

  begin({ toolCallId, toolName, args }: ToolExecutionStartEvent): void {
    if (FINDERS.includes(toolName)) this.#editResults();
    this.#calls.set(toolCallId, { input: args });
  }

  readonly rule: Rule = (action, context) => this.#taint.rule(action, context);

  readonly prepare: Policy["prepare"] = async (action, context) => {
    const call = this.#calls.get(action.id);
    // Another agent's client does not count towards this Pi's ceilings.
    if (call) {
      call.action = action;
      await this.#catchUp();
      const refusal = await this.ceilings.admit(context.settings);
      if (refusal) return refusal;
    }
    if (isMcp(action.info)) {
      this.#editResults();
      const refusal = (await this.pins()).check(action.info, this.#extension.pi.getAllTools());
      if (refusal) {
        this.#extension.notices.warnOnce(
          `${action.tool} has changed, and is blocked. /guard pins shows the difference.`,
        );
        return refusal;
      }
    }
    return undefined;
  };

  async record(decided: Decided): Promise<void> {
    await this.#catchUp();
    const event = toAuditEvent(decided, this.#secrets);
    const mayWait = (): boolean => this.#goesUnrecorded || !mayChange(decided);
    if (!(await this.#write(event, mayWait))) await this.#askToGoOn(event);
    if (decided.type !== "verdict") return;
    for (const detail of this.#unusual.see(decided)) {
      this.#extension.notices.notify(`${detail} /guard shows the timeline.`, "warning");
      await this.note({ type: "warning", detail });
    }
  }

  async note(event: AuditEvent): Promise<void> {
    await this.#write(event, () => true);
  }

  /** Returns false if it could not be written and may not wait. */
  async #write(event: AuditEvent, mayWait: () => boolean): Promise<boolean> {
    // The person was told at the start that there is no record.
    if (!hasSqlite()) return true;
    const { notices, config } = this.#extension;
    if (Date.now() - this.#expiredAt > DAY_MS) {
      this.#expiredAt = Date.now();
      const days = (await config.settings())["guard.auditDays"];
      // What keeps this from working keeps the entry out too, and is reported then.
      await this.log()
        .then((log) => log.expire(days))
        .catch(() => {});
    }
    const isKept = await this.#backlog.add(fitForRecord(event, this.#secrets), mayWait);
    const { fault } = this.#backlog;
    if (fault) {
      notices.warnOnce(`The audit log cannot be written, so what could change something needs your yes. ${fault}`);
      return isKept;
    }
    this.#goesUnrecorded = false;
    this.onEntry?.();
    return true;
  }

  /** A full disk must not stop the person from having the agent free some of it. Throws the refusal. */
  async #askToGoOn(event: AuditEvent): Promise<void> {
    const { asker } = this.#extension;
    const question = {
      title: "The audit log cannot be written. Let the agent go on?",
      detail: `${this.#backlog.fault}\n\nEvery other rule still holds. The entries are written once that is mended, and are lost if Pi ends first.`,
    };
    const reply = await asker.ask(question, {
      isGranted: () => this.#goesUnrecorded,
      onYes: () => {
        this.#goesUnrecorded = true;
      },
    });
    if (reply.answer !== "yes") {
      const reason = `${whyNot(reply, question)} ${this.#backlog.fault ?? ""} Reading still works.`;
      await this.note({ ...event, ...(event.type === "verdict" && { verdict: "deny", reason }) });
      throw new Problem(403, reason);
    }
    this.#goesUnrecorded = true;
    await this.note(event);
  }

  /** Puts on record what led up to a call: the prompt, and outside content that has come in. */
  async #catchUp(): Promise<void> {
    const { config } = this.#extension;
    if (this.#newRun) {
      this.#newRun = false;
      this.#secrets = knownSecrets(await config.settings());
      const prompt = this.#lastPrompt();
      if (prompt) await this.note({ type: "prompt", detail: prompt });
    }
    for (const source of this.#taint.fresh()) await this.note({ type: "outside", detail: source });
  }

  /** Nothing for a run that a message set off, such as a plan's approval. */
  #lastPrompt(): string | undefined {
    const cue = this.#extension.session.ctx.sessionManager
      .getBranch()
      .findLast((entry) =>
        entry.type === "message"
          ? entry.message.role === "user" || (entry.message.role === "assistant" && entry.message.stopReason === "stop")
          : entry.type === "custom_message" && entry.display,
      );
    if (cue?.type !== "message" || cue.message.role !== "user") return undefined;
    const { content } = cue.message;
    return typeof content === "string" ? content : content.map((part) => ("text" in part ? part.text : "")).join("");
  }

  async #end(event: ToolExecutionEndEvent): Promise<void> {
    const call = this.#calls.get(event.toolCallId);
    this.#calls.delete(event.toolCallId);
    // Without a duration it never ran, and its result is only the refusal.
    if (call?.action && event.durationMs !== undefined && this.#taint.absorb(call.action, event)) await this.#catchUp();
    await this.ceilings.afterCall(event, call?.input);
  }

  /** Only once MCP is in play, since Pi takes time over each handler of each message. */
  #editResults(): void {
    if (!this.#editing) this.#extension.pi.on("message_end", ({ message }) => this.#forModel(message));
    this.#editing = true;
  }

  #forModel(message: AgentMessage): { message: AgentMessage } | undefined {
    if (message.role !== "toolResult") return undefined;
    const content = this.#taint.tagged(message.toolCallId, cleanResult(message, this.#extension.pi));
    return content === message.content ? undefined : { message: { ...message, content } };
  }
}

function mayChange(decided: Decided): boolean {
  if (decided.type !== "verdict" || decided.verdict.kind === "deny") return false;
  const { action } = decided;
  if (action?.kind === "run") return !checkReadOnly(action.script, "readers").ok;
  return !["read", "consult", "dispatch"].includes(action?.kind ?? "");
}
