import { lstatSync } from "node:fs";
import type { ExtensionAPI, ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import { ask, type Question, type Scope, whyNot } from "../ask/ask.ts";
import type { Settings } from "../config/schema.ts";
import { hasEntry } from "../fs/letter-case.ts";
import { literalPath, spellings } from "../fs/tool-path.ts";
import type { Hub } from "../hub/hub.ts";
import { isProblem } from "../input/problem.ts";
import { messageOf, stripControlChars } from "../text/format.ts";
import { type Action, describeCall } from "./action.ts";

/**
 * `command` replaces a shell command with a safer form of itself, which is then also known to change nothing. `input`
 * replaces other arguments.
 */
export type Allow = { kind: "allow"; command?: string; input?: Record<string, unknown> };
/**
 * `onYes` remembers the answer, and `form` is what a yes allows. `instead` tells the model how to get by without it,
 * such as the setting to change.
 */
export type Ask = { kind: "ask"; question: Question; instead: string; form?: Allow; onYes?(scope: Scope): void };
/** `reason` says why, and what to do instead. */
export type Deny = { kind: "deny"; reason: string; flag?: "credential" };
export type Verdict = Allow | Ask | Deny;

export interface RuleContext {
  cwd: string;
  settings: Settings;
}

/** A rule with nothing to say returns nothing. It may be called more than once for one call. */
export type Rule = (action: Action, context: RuleContext) => Verdict | undefined | Promise<Verdict | undefined>;

/**
 * The one `tool_call` handler. Whatever throws on the way to a verdict denies. `written` holds the files that earlier
 * calls of this reply are about to write.
 */
export async function judgeCall(
  event: ToolCallEvent,
  rules: readonly Rule[],
  pi: ExtensionAPI,
  hub: Hub,
  written: Set<string>,
): Promise<ToolCallEventResult | undefined> {
  const input: Record<string, unknown> = event.input;
  const { verdict, action } = await judge(event.toolName, input, rules, hub, () => {
    const info = pi.getAllTools().find(({ name }) => name === event.toolName);
    return describeCall(event, info, { cwd: hub.ctx.cwd, planFile: hub.offers.plan?.file(), ownTools: hub.tools });
  });
  if (verdict.kind === "deny") return { block: true, reason: refusalOf(verdict) };
  Object.assign(input, verdict.input, verdict.command !== undefined && { command: verdict.command });
  if (!action?.opens) return undefined;

  // How Pi reads a path differs between its releases, so it gets the file that was judged and nothing to interpret.
  input.path = literalPath(action.opens);
  if (action.tool === "write") written.add(action.opens);
  const missing = action.tool === "write" ? undefined : whyMissing(action.opens, written);
  return missing ? { block: true, reason: missing } : undefined;
}

/** Given a missing file, Pi looks for another of a similar name, which nobody has judged. */
function whyMissing(path: string, written: ReadonlySet<string>): string | undefined {
  try {
    lstatSync(path);
    return undefined;
  } catch (error) {
    if (written.has(path) && !spellings(path).some(hasEntry)) return undefined;
    return stripControlChars(messageOf(error).replace(", lstat '", ": '"));
  }
}

/** The same for what does not come as a call of this Pi's model. Throws the refusal. */
export async function admit(hub: Hub, action: Action): Promise<void> {
  const rules = await hub.rulesFor(action.tool, action.id);
  const { verdict } = await judge(action.tool, action.input, rules, hub, () => action);
  if (verdict.kind === "deny") throw new Error(refusalOf(verdict));
}

function refusalOf({ reason }: Deny): string {
  return `Refused: ${stripControlChars(reason)}`;
}

async function judge(
  tool: string,
  input: Record<string, unknown>,
  rules: readonly Rule[],
  hub: Hub,
  describe: () => Action,
): Promise<{ verdict: Allow | Deny; action?: Action }> {
  let action: Action | undefined;
  let verdict: Allow | Deny;
  try {
    action = describe();
    verdict = await settle(action, rules, { cwd: hub.ctx.cwd, settings: await hub.settings() }, hub);
    if (verdict.kind === "allow" && action.kind === "run") await hub.offers.sandbox?.place(action, verdict);
  } catch (error) {
    const reason = `this call could not be judged (${messageOf(error)}). Try another way, or tell the user.`;
    verdict = { kind: "deny", reason: isProblem(error) ? error.message : reason };
  }
  try {
    await hub.offers.audit?.record({ type: "verdict", tool, input, action, verdict });
  } catch (error) {
    const reason = `this call could not be put on record (${messageOf(error)}). Tell the user.`;
    verdict = { kind: "deny", reason: isProblem(error) ? error.message : reason };
  }
  return { verdict, action };
}

/** The strictest verdict wins. Each rule's question needs a yes of its own. */
async function settle(action: Action, rules: readonly Rule[], context: RuleContext, hub: Hub): Promise<Allow | Deny> {
  const verdicts = await Promise.all(rules.map((rule) => rule(action, context)));
  const denial = verdicts.find((verdict) => verdict?.kind === "deny");
  if (denial) return denial;
  for (const rule of rules.filter((_, index) => verdicts[index]?.kind === "ask")) {
    const refusal = await resolve(hub, () => rule(action, context));
    if (refusal) return refusal;
  }
  return Object.assign(
    { kind: "allow" },
    ...verdicts.map((verdict) => (verdict?.kind === "ask" ? verdict.form : verdict)),
  );
}

/** Puts a verdict's question to the person. It is judged in its turn, since an earlier answer may have settled it. */
export function resolve(hub: Hub, judge: () => ReturnType<Rule>, withdrawn?: AbortSignal): Promise<Deny | undefined> {
  return hub.asking(async () => {
    const verdict = await judge();
    if (verdict?.kind !== "ask") return verdict?.kind === "deny" ? verdict : undefined;
    const reply = await ask(hub, verdict.question, withdrawn);
    if (reply.answer !== "yes")
      return { kind: "deny", reason: `${whyNot(reply, verdict.question)} ${verdict.instead}` };
    verdict.onYes?.(reply.scope);
    return undefined;
  });
}
