import type { ExtensionAPI, ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import type { Settings } from "../config/schema.ts";
import { messageOf, stripControlChars } from "../format.ts";
import type { Hub } from "../hub/hub.ts";
import { type Action, describeCall } from "./action.ts";

export type Verdict =
  /** `command` replaces a shell command with a safer form of itself. */
  | { kind: "allow"; command?: string }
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
    verdicts.find((verdict) => verdict.kind === "allow" && verdict.command !== undefined) ?? { kind: "allow" }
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
    const verdict = judge(action, rules, { cwd, settings: await hub.settings() });
    if (verdict.kind === "deny") return refuse(verdict.reason);
    if (verdict.command !== undefined) input.command = verdict.command;
    return undefined;
  } catch (error) {
    return refuse(`this call could not be judged (${messageOf(error)}). Try another way, or tell the user.`);
  }
}
