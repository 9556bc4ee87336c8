import * as z from "zod";
import type { Caller } from "../../lib/hub/offers.ts";
import { Problem } from "../../lib/input/problem.ts";
import { hasFiller } from "../../lib/input/tool-arguments.ts";
import { parseArguments } from "../../lib/input/validate.ts";
import type { Memory } from "./memory.ts";
import { SCOPES } from "./note-files.ts";
import { idOf } from "./notes.ts";
import { describeFound, describeOutcome, headingSuffix, noteText } from "./text.ts";

const request = z.object({
  action: z.enum(["add", "search", "update", "forget"]),
  text: noteText.optional(),
  id: z.string().max(64).optional(),
  scope: z.enum(SCOPES).optional(),
});

export async function callTool(input: object, { client }: Caller, memory: Memory): Promise<string> {
  const { command } = memory;
  const { session, notices } = memory.extension;
  const { action, text, id, scope } = parseArguments(request, input);
  const missing = (name: string): never => {
    throw new Problem(400, `memory ${action} needs ${name}.`);
  };
  if (action === "search" && !text) return (await memory.noteFiles.snapshot())?.text ?? "There are no notes.";
  if (action === "search") return describeFound(memory, text ?? "", hasFiller(input) ? undefined : scope, true);
  // The person would not see the notice of a subagent's change.
  if (session.subagent) throw new Error("Refused: a subagent changes no notes. Put what you learned in your answer.");

  const writer = memory.writer({ isPerson: false, client });
  const outcome = await {
    add: () => memory.add(scope ?? "project", text || missing("text"), writer),
    update: () => memory.update(id ?? missing("id"), text || missing("text"), writer),
    forget: () => memory.forget(id ?? missing("id"), writer),
  }[action]();
  if (outcome.isChanged)
    notices.notify(`${client ? `${client.name}: ` : ""}${describeOutcome(outcome)}\n${command} undo reverts it.`);
  const { now, isChanged } = outcome;
  if (now === null) return "Forgotten.";
  const kept = `${outcome.scope} note ${idOf({ scope: outcome.scope, text: now })}`;
  if (action === "update" && scope && scope !== outcome.scope)
    return `Saved as ${kept}. To change its scope, forget it and add it.`;
  return isChanged ? `Saved as ${kept}.` : `Merged: this is already ${kept}${headingSuffix(outcome)}.`;
}
