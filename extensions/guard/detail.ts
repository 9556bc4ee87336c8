import type { Action } from "../../lib/policy/action.ts";
import { count } from "../../lib/text/format.ts";
import { reveal } from "./pins/hidden.ts";

const SHOWN_LINES = 12;
const SHOWN_CHARACTERS = 1200;

/** The action, for a question. A command is shown whole, and a file's new text by its start. */
export function detailOf(action: Action): string {
  const { tool, input } = action;
  if (action.kind === "run") return visible(action.script.source);
  if (action.kind === "coordinate" && action.instructs) {
    const { text, ...rest } = input;
    return visible([tool, ...Object.values(rest)].join(" ") + (text ? `\n+ ${text}` : ""));
  }
  if (action.kind !== "write") return visible(`${tool} ${JSON.stringify(input)}`);
  const edits = Array.isArray(input.edits) ? (input.edits as { oldText?: unknown; newText?: unknown }[]) : [];
  const marked = (mark: string, text: unknown): string[] =>
    typeof text === "string"
      ? text
          .trimEnd()
          .split("\n")
          .map((line) => `${mark} ${line}`)
      : [];
  const lines = [
    ...marked("+", input.content),
    ...edits.flatMap(({ oldText, newText }) => [...marked("-", oldText), ...marked("+", newText)]),
  ];
  const whole = lines.join("\n");
  const start = lines.slice(0, SHOWN_LINES).join("\n").slice(0, SHOWN_CHARACTERS);
  const rest = whole.length > start.length ? `\n… and ${count(whole.length - start.length, "more character")}` : "";
  return visible(`${tool} ${action.paths.join(", ")}\n${start}${rest}`.trim());
}

/** Spells out escape sequences and shortens runs of blanks, either of which could hide part of the action. */
export function visible(text: string): string {
  return reveal(text)
    .replace(/\n\s*\n(?:\s*\n)+/g, "\n\n")
    .replace(/[ \t]{40,}/g, (blank) => ` [${blank.length} spaces] `);
}
