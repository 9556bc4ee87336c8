import { z } from "zod";
import { actorOf } from "../../lib/conversation/actor.ts";
import type { Caller } from "../../lib/hub/offers.ts";
import { Problem } from "../../lib/input/problem.ts";
import { hasFiller } from "../../lib/input/tool-arguments.ts";
import { freeText, parseArguments } from "../../lib/input/validate.ts";
import { sanitizeLine } from "../../lib/text/format.ts";
import type { Memory, Outcome, Writer } from "./memory.ts";
import { SCOPES } from "./note-files.ts";
import { idOf } from "./notes.ts";
import { entryOf, memoryBlock } from "./snapshot.ts";
import type { Scope } from "./view.ts";

const FOUND = 10;
const FOUND_CHARS = 3000;

export const noteText = freeText("A note", 2000);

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
  const needed = (name: string): never => {
    throw new Problem(400, `memory ${action} needs ${name}.`);
  };
  if (action === "search" && !text) return (await memory.noteFiles.snapshot())?.text ?? "There are no notes.";
  if (action === "search") return describeFound(memory, text ?? "", hasFiller(input) ? undefined : scope, true);
  // The person would not see it.
  if (session.subagent) throw new Error("Refused: a subagent changes no notes. Put what you learned in your answer.");

  const { id: conversation, name: by } = client ?? actorOf(session);
  const writer: Writer = { conversation, by, isPerson: false, sources: client ? null : sourcesIn(memory) };
  const outcome = await {
    add: () => memory.add(scope ?? "project", text || needed("text"), writer),
    update: () => memory.update(id ?? needed("id"), text || needed("text"), writer),
    forget: () => memory.forget(id ?? needed("id"), writer),
  }[action]();
  if (outcome.isChanged)
    notices.notify(`${client ? `${by}: ` : ""}${describeOutcome(outcome)}\n${command} undo reverts it.`);
  const { now, isChanged } = outcome;
  if (now === null) return "Forgotten.";
  const kept = `${outcome.scope} note ${idOf({ scope: outcome.scope, text: now })}`;
  if (action === "update" && scope && scope !== outcome.scope)
    return `Saved as ${kept}. To change its scope, forget it and add it.`;
  return isChanged ? `Saved as ${kept}.` : `Merged: this is already ${kept}${under(outcome)}.`;
}

export function under({ heading }: Outcome): string {
  return heading ? ` (under ${heading})` : "";
}

/** Null without the guard, which is what keeps track. */
export function sourcesIn({ extension }: Memory): string[] | null {
  return extension.offers.provenance?.sources() ?? null;
}

/** For the person, with the whole of the new text. */
export function describeOutcome({ scope, was, now }: Outcome): string {
  const where = scope === "global" ? "every project" : "this repository";
  if (now === null) return `Forgot, for ${where}: ${sanitizeLine(was ?? "", 300)}`;
  return `Remembered, for ${where}: ${sanitizeLine(now)}${was === null ? "" : `\nIn place of: ${sanitizeLine(was, 300)}`}`;
}

export function describeFound(memory: Memory, query: string, scope: Scope | undefined, forModel: boolean): string {
  const found = memory.search(query, FOUND + 1, scope);
  const lines = found.slice(0, FOUND).map((note) => {
    const entry = entryOf(note);
    const rest =
      entry.length > FOUND_CHARS
        ? `… (the rest is at line ${note.from + 1} of ${memory.noteFiles.paths[note.scope]})`
        : "";
    return `${entry.slice(0, FOUND_CHARS).toWellFormed()}${rest}${note.scope === "global" ? " (global)" : ""}${note.heading && ` (under ${note.heading})`}`;
  });
  const other = SCOPES.find((each) => each !== scope);
  return [
    lines.length === 0 ? "No note matches." : forModel ? memoryBlock("this search", lines) : lines.join("\n"),
    found.length > FOUND && `These are the best ${FOUND}. Other words find other notes.`,
    scope && memory.search(query, 1, other).length > 0 && `Some ${other} notes match too. Leave out scope to see them.`,
    ...SCOPES.map((each) => memory.noteFiles.file(each).problem),
  ]
    .filter(Boolean)
    .join("\n");
}
