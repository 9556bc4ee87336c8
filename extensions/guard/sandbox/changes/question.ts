import { structuredPatch } from "diff";
import type { Question } from "../../../../lib/ask/question.ts";
import { count, sanitizeLine } from "../../../../lib/text/format.ts";
import { reveal } from "../../pins/hidden.ts";
import type { Held } from "./hold.ts";
import type { FileState } from "./snapshot.ts";
import type { Suspect } from "./vet.ts";

const SHOWN_FILES = 20;
const SHOWN_LINES = 40;

export function questionAbout(held: (Suspect & Partial<Held>)[], commands: string[]): Question {
  const places = [...new Set(held.map(({ place }) => sanitizeLine(place)))];
  const more = held.length > SHOWN_FILES ? [`… and ${count(held.length - SHOWN_FILES, "more file")}`] : [];
  const parts = [
    "It can run code outside the sandbox, and the change may be yours or the command's. Without a yes it is set aside, and not deleted.",
    ...held.slice(0, SHOWN_FILES).map(describe),
    ...more,
    `Running:\n${commands.join("\n")}`,
  ];
  return {
    title: `${places.join(", ")} changed while a command ran. Keep the change?`,
    detail: reveal(parts.join("\n\n")),
  };
}

function describe({ path, before, standIn = before, after }: Suspect & Partial<Held>): string {
  const hunks = structuredPatch("", "", textOf(standIn), textOf(after), "", "", { context: 1, timeout: 200 })?.hunks;
  const lines = (hunks ?? []).flatMap((hunk) => hunk.lines).filter((line) => !line.startsWith("\\"));
  const rest = lines.length > SHOWN_LINES ? [`… and ${count(lines.length - SHOWN_LINES, "more line")}`] : [];
  return [path, ...lines.slice(0, SHOWN_LINES).map((line) => line.slice(0, 300)), ...rest].join("\n");
}

function textOf(state: FileState | undefined): string {
  if (!state) return "";
  if (state.link !== undefined) return `a link to ${state.link}\n`;
  return state.bytes === undefined ? "not a small text file\n" : Buffer.from(state.bytes, "base64").toString();
}
