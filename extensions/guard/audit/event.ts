import type { Decided } from "../../../lib/hub/offers.ts";
import type { Action } from "../../../lib/policy/action.ts";
import { count, sanitizeLine } from "../../../lib/text/format.ts";
import { redact, redactNamed } from "../../../lib/text/secrets.ts";
import { reveal } from "../pins/hidden.ts";
import type { Call } from "./calls.ts";
import type { AuditEvent, CallLink, OutcomeEvent } from "./entry.ts";

export type Ending = Pick<OutcomeEvent, "outcome" | "started" | "exitCode" | "reason">;

const MAX_CHARS = 16_000;
/** An error may quote a file or a page, and results are not recorded. */
const MAX_ERROR_CHARS = 300;
const MAX_NAME_CHARS = 100;
/** Redaction reads this far past the cut, so that a secret which spans the cut is recognized. */
const MARGIN_CHARS = 4000;
/** The fields whose text comes from the model, a tool or the person. */
const FREE_TEXTS = ["detail", "input", "title", "reason"];
/** The arguments that an action's detail already shows. */
const SHOWN: Partial<Record<Action["kind"], string>> = {
  read: "path",
  write: "path",
  run: "command",
  fetch: "url",
  search: "query",
};

export function toAuditEvent(decided: Decided, secrets: readonly string[], link: CallLink = {}): AuditEvent {
  if (decided.type === "question") {
    const { question, reply } = decided;
    return { type: "question", title: question.title, detail: question.detail, ...reply };
  }
  const { tool, input, action, verdict } = decided;
  const isBrokered = ["credentials", "config"].includes(tool) && !action && typeof input.command === "string";
  const target = isBrokered ? String(input.command) : action && targetOf(action);
  const shown = isBrokered ? "command" : action && SHOWN[action.kind];
  const rest = Object.entries(input).filter(([name]) => name !== shown);
  const isWrite = action?.kind === "write" || tool === "write" || tool === "edit";
  const others = argumentsOf(Object.fromEntries(rest), isWrite, secrets);
  return {
    type: "verdict",
    verdict: verdict.kind,
    tool,
    client: action?.client,
    kind: action?.kind,
    detail: target ?? others,
    input: target !== undefined && rest.length > 0 ? others : undefined,
    ...(verdict.kind === "deny" && { reason: verdict.reason, flag: verdict.flag }),
    ...link,
  };
}

export function toOutcomeEvent(call: Call, ending: Ending, secrets: readonly string[]): OutcomeEvent {
  const { key, tool, client, input, judged } = call;
  const brief = (text: string, max: number): string =>
    sanitizeLine(reveal(redact(text.slice(0, max + MARGIN_CHARS), secrets)), max);
  const { outcome, reason } = ending;
  const event: OutcomeEvent = { type: "outcome", call: key, tool, ...ending };
  if (outcome === "failed" && reason) event.reason = brief(reason, MAX_ERROR_CHARS);
  // The verdict has the reason for a refusal.
  if (judged) return outcome === "refused" ? { ...event, reason: undefined } : event;
  // The name may be one that the caller made up, such as "Write" or "create_file".
  const detail = argumentsOf(input ?? {}, /write|edit|create|patch/i.test(tool), secrets);
  return { ...event, tool: brief(tool, MAX_NAME_CHARS), client, detail };
}

/** What is written to a file may be anything, and Pi's session has it. The record keeps its size. */
function argumentsOf(input: unknown, isWrite: boolean, secrets: readonly string[]): string {
  return JSON.stringify(input, (name, given: unknown) => {
    const value = redactNamed(name, given);
    if (typeof value !== "string") return value;
    if (isWrite && !name.endsWith("path")) return `[${count(value.length, "character")}]`;
    // Before JSON's escapes can change a secret's shape.
    return redact(value.slice(0, MAX_CHARS + MARGIN_CHARS), secrets);
  });
}

/** The same with every text redacted, bounded, and safe to print. */
export function sanitizeEvent(event: AuditEvent, secrets: readonly string[]): AuditEvent {
  const fit = (text: string): string => {
    const clean = reveal(redact(text.slice(0, MAX_CHARS + MARGIN_CHARS), secrets));
    if (text.length <= MAX_CHARS) return clean;
    return `${clean.slice(0, MAX_CHARS).toWellFormed()} [cut: ${count(text.length, "character")} in all]`;
  };
  const fitted: Record<string, unknown> = { ...event };
  for (const field of FREE_TEXTS) if (typeof fitted[field] === "string") fitted[field] = fit(fitted[field]);
  return fitted as AuditEvent;
}

function targetOf(action: Action): string | undefined {
  switch (action.kind) {
    case "read":
    case "write":
      return action.paths.join("\n");
    case "run":
      return action.script.source;
    case "fetch":
      return action.url;
    case "search":
      return action.query;
    default:
      return undefined;
  }
}
