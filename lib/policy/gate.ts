import type { ExtensionAPI, ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import { type Answer, ask, type Question } from "../ask.ts";
import type { Settings } from "../config/schema.ts";
import { messageOf, stripControlChars } from "../format.ts";
import type { Hub } from "../hub/hub.ts";
import { type Action, describeCall } from "./action.ts";

export type Verdict =
  /** `command` replaces a shell command with a safer form of itself. */
  | { kind: "allow"; command?: string }
  /** `onYes` remembers the answer. `instead` tells the model how to get by without it, such as the setting to change. */
  | { kind: "ask"; question: Question; instead: string; onYes?(): void }
  /** `reason` says why, and what to do instead. */
  | { kind: "deny"; reason: string };

export interface RuleContext {
  cwd: string;
  settings: Settings;
}

/** A rule with nothing to say returns nothing. */
export type Rule = (action: Action, context: RuleContext) => Verdict | undefined;

/** The strictest verdict wins. */
export function judge(action: Action, rules: readonly Rule[], context: RuleContext): Verdict {
  const verdicts = rules.flatMap((rule) => rule(action, context) ?? []);
  return (
    verdicts.find(({ kind }) => kind === "deny") ??
    verdicts.find(({ kind }) => kind === "ask") ??
    verdicts.find((verdict) => verdict.kind === "allow" && verdict.command !== undefined) ?? { kind: "allow" }
  );
}

const NOT_YES: Record<Exclude<Answer, "yes">, string> = {
  no: "the user said no",
  unanswered: "the user did not answer",
  nobody: "there is nobody to ask",
};

/** Judges, and puts each rule's question to the person. A yes satisfies only the rule that asked. */
async function settle(
  action: Action,
  rules: readonly Rule[],
  context: RuleContext,
  hub: Hub,
): Promise<Exclude<Verdict, { kind: "ask" }>> {
  const verdict = judge(action, rules, context);
  if (verdict.kind !== "ask") return verdict;
  const asker = rules.find((rule) => rule(action, context)?.kind === "ask");
  const refusal = await hub.asking(async () => {
    // The answer to an earlier question may have settled this one while it waited.
    const still = asker?.(action, context);
    if (still?.kind !== "ask") return still?.kind === "deny" ? still.reason : undefined;
    const answer = await ask(hub, still.question);
    if (answer !== "yes") return `${NOT_YES[answer]} ("${still.question.title}"). ${still.instead}`;
    still.onYes?.();
    return undefined;
  });
  if (refusal) return { kind: "deny", reason: refusal };
  return settle(
    action,
    rules.filter((rule) => rule !== asker),
    context,
    hub,
  );
}

/** The one `tool_call` handler. Whatever throws on the way to a verdict denies. */
export async function judgeCall(
  event: ToolCallEvent,
  rules: readonly Rule[],
  pi: ExtensionAPI,
  hub: Hub,
): Promise<ToolCallEventResult | undefined> {
  const refuse = (reason: string): ToolCallEventResult => ({
    block: true,
    reason: `Refused: ${stripControlChars(reason)}`,
  });
  try {
    const { cwd } = hub.ctx;
    const input: Record<string, unknown> = event.input;
    const info = pi.getAllTools().find(({ name }) => name === event.toolName);
    const action = describeCall(event.toolName, input, info, {
      cwd,
      planFile: hub.offers.plan?.file(),
      ownTools: hub.tools,
    });
    const context = { cwd, settings: await hub.settings() };
    const verdict = await settle(action, rules, context, hub);
    if (verdict.kind === "deny") return refuse(verdict.reason);
    if (verdict.command !== undefined) input.command = verdict.command;
    return undefined;
  } catch (error) {
    return refuse(`this call could not be judged (${messageOf(error)}). Try another way, or tell the user.`);
  }
}
