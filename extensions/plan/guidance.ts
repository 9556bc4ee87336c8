import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Mode } from "./mode.ts";
import type { Work } from "./steps.ts";

/** What the model was last told about the mode. Messages and tool results carry it in their details. */
export interface Told {
  told: "planning" | "working" | "off";
}

const READ_ONLY = `Plan mode is on, and only the user can leave it. Change nothing: explore with read and read-only shell commands (git log/diff/show, ls, cat, grep, rg, find, sed -n). Ask the user when a choice is theirs to make.`;

const HOW_TO_PLAN = `Read the code before you plan. Then save the plan with plan write, as Markdown that a colleague could review without this conversation:
# A title
## Goal: what changes for whom, and what is left out
## Approach: the design, and why not the alternatives; a table or a mermaid diagram where it helps
## Steps: a numbered list, each step small and checkable
## Files: what is added or changed
## Risks: what could go wrong, and open questions
## Verify: the commands and checks that show it works
Size it to the task and name real files and functions. Then call plan submit.`;

export function planningGuidance({ hasTool, state }: Mode): string {
  if (!hasTool) return `${READ_ONLY}\nGive the plan in your answer.`;
  const current = state.plan ? `\nThe plan so far is ${state.plan.file}; edit works on that one file.` : "";
  return `${READ_ONLY}\n${HOW_TO_PLAN}${current}`;
}

export function stepsGuidance({ steps }: Work): string {
  const list = steps.map(
    ({ text, status }, index) => `${index + 1}. ${text}${status === "todo" ? "" : ` [${status}]`}`,
  );
  return `Mark each step with plan step as you start it (doing) and finish it (done):\n${list.join("\n")}`;
}

/**
 * A message for the model where its context no longer says what mode it is in. A message, because changing the
 * system prompt or the tools would break the provider's prompt cache.
 */
export function reminder(mode: Mode): Parameters<ExtensionAPI["sendMessage"]>[0] | undefined {
  const { planning, work } = mode.state;
  const branch = mode.extension.session.ctx.sessionManager.getBranch();
  const compacted = branch.findLastIndex(({ type }) => type === "compaction");
  const ever = branch.map(toldBy).findLast(Boolean);
  const since = branch
    .slice(compacted + 1)
    .map(toldBy)
    .findLast(Boolean);
  const say = (told: Told["told"], content: string): ReturnType<typeof reminder> => ({
    customType: "belay-plan-guidance",
    content,
    display: false,
    details: { told },
  });

  if (planning) return since === "planning" ? undefined : say("planning", planningGuidance(mode));
  if (ever === "planning") return say("off", "The user has left plan mode. You may change files again.");
  if (!since && work?.steps.some(({ status }) => status === "todo" || status === "doing")) {
    return say("working", `You are carrying out the approved plan in ${work.file}. ${stepsGuidance(work)}`);
  }
  return undefined;
}

function toldBy(entry: SessionEntry): Told["told"] | undefined {
  if (entry.type === "custom_message" && entry.customType.startsWith("belay-plan"))
    return (entry.details as Told)?.told;
  if (entry.type !== "message" || entry.message.role !== "toolResult" || entry.message.toolName !== "plan")
    return undefined;
  return (entry.message.details as Partial<Told> | undefined)?.told;
}
