import { freeText } from "../../lib/input/validate.ts";
import { joinPresent, sanitizeLine } from "../../lib/text/format.ts";
import type { Memory, Outcome } from "./memory.ts";
import { SCOPES } from "./note-files.ts";
import { entryOf, memoryBlock } from "./snapshot.ts";
import type { Scope } from "./view.ts";

const MAX_RESULTS = 10;
const RESULT_CHARS = 3000;

export const noteText = freeText("A note", 2000);

export function headingSuffix({ heading }: { heading?: string }): string {
  return heading ? ` (under ${heading})` : "";
}

/** For the person, with the whole of the new text. */
export function describeOutcome({ scope, was, now }: Outcome): string {
  const where = scope === "global" ? "every project" : "this repository";
  if (now === null) return `Forgot, for ${where}: ${sanitizeLine(was ?? "", 300)}`;
  return `Remembered, for ${where}: ${sanitizeLine(now)}${was === null ? "" : `\nIn place of: ${sanitizeLine(was, 300)}`}`;
}

export function describeFound(memory: Memory, query: string, scope: Scope | undefined, forModel: boolean): string {
  const found = memory.search(query, MAX_RESULTS + 1, scope);
  const lines = found.slice(0, MAX_RESULTS).map((note) => {
    const entry = entryOf(note);
    const rest =
      entry.length > RESULT_CHARS
        ? `… (the rest is at line ${note.from + 1} of ${memory.noteFiles.paths[note.scope]})`
        : "";
    return `${entry.slice(0, RESULT_CHARS).toWellFormed()}${rest}${note.scope === "global" ? " (global)" : ""}${headingSuffix(note)}`;
  });
  const other = SCOPES.find((each) => each !== scope);
  return joinPresent("\n", [
    lines.length === 0 ? "No note matches." : forModel ? memoryBlock("this search", lines) : lines.join("\n"),
    found.length > MAX_RESULTS && `These are the best ${MAX_RESULTS}. Other words find other notes.`,
    scope && memory.search(query, 1, other).length > 0 && `Some ${other} notes match too. Leave out scope to see them.`,
    ...SCOPES.map((each) => memory.noteFiles.file(each).problem),
  ]);
}
