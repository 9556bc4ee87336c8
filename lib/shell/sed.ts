import type { Call } from "./options.ts";
import { cite } from "./script.ts";

const GAP = /^[\s;]*/;
const LINE_ADDRESS = /^(?:\d+(?:~\d+)?|[+~]\d+|\$)/;
// Outside `s` and `y`: the commands that only print, edit sed's buffers or branch.
const PLAIN_COMMAND = /^(?:[}=dDFgGhHnNpPxz]|[lqQ] *\d*|[:btT] *\w*)/;
// A comment, or text to print. Both take the rest of the line.
const REST_OF_LINE = /^[#aic]/;
const END_OF_COMMAND = /^(?:[ \t]*(?:[;}]|$)|[ \t]+#)/;
const DELIMITER = /^[/|#,:;@!%_~=+&-]/;
// A delimiter inside brackets is plain text. Collating forms such as `[[.a.]]` are refused.
const BRACKETS = /^\[(?:\^|(?!\^))(?:\]|(?!\]))(?:\[:[a-z]+:\]|\[(?![:.=])|[^[\]])*\]/;

/** Refuses a call of sed whose script could write a file or run a command. */
export function checkSed({ options, operands }: Call): string | undefined {
  const expressions = options.filter(({ name }) => name === "-e" || name === "--expression");
  // BSD sed stops at the first operand, which is then the script even if `-e` follows.
  const first = expressions[0]?.position === 0 ? undefined : operands[0];
  for (const script of [first, ...expressions.map(({ value }) => value)]) {
    if (!script) continue;
    if (script.kind !== "literal")
      return `The shell would expand the sed script ${cite(script.text)}. Single-quote it.`;
    // Each line is checked by itself: seds disagree on where a label or a text ends, and that must not hide a command.
    const unrecognized = script.value.split("\n").map(unrecognizedPart).find(Boolean);
    if (unrecognized) {
      return `${cite(unrecognized)} is not a sed command that only prints. Use commands such as p, d, q, = and s///p, without w, r or e.`;
    }
  }
  return undefined;
}

/** The line from its first command that is not known to be harmless; empty if there is none. */
function unrecognizedPart(line: string): string {
  let rest = line.replace(GAP, "");
  while (rest) {
    const next = afterCommand(rest);
    if (next === undefined) break;
    rest = next.replace(GAP, "");
  }
  return rest;
}

function afterCommand(text: string): string | undefined {
  let rest = afterAddress(text);
  if (rest?.startsWith(",")) rest = afterAddress(rest.slice(1).trimStart());
  if (rest === undefined) return undefined;
  rest = rest.replace(/^! */, "");
  if (REST_OF_LINE.test(rest)) return "";
  if (rest.startsWith("{")) return rest.slice(1);
  rest = afterVerb(rest);
  return rest !== undefined && END_OF_COMMAND.test(rest) ? rest : undefined;
}

function afterAddress(text: string): string | undefined {
  if (!/^[/\\]/.test(text)) return text.replace(LINE_ADDRESS, "").trimStart();
  return afterFields(text.replace(/^\\/, ""), ["regex"])?.replace(/^[IM]*\s*/, "");
}

function afterVerb(text: string): string | undefined {
  if (text.startsWith("s")) return afterFields(text.slice(1), ["regex", "text"])?.replace(/^[gpiImM\d]*/, "");
  if (text.startsWith("y")) return afterFields(text.slice(1), ["text", "text"]);
  return PLAIN_COMMAND.test(text) ? text.replace(PLAIN_COMMAND, "") : undefined;
}

/** What follows `/a/` or `/a/b/`, whatever the delimiter. */
function afterFields(text: string, fields: ("regex" | "text")[]): string | undefined {
  if (!DELIMITER.test(text)) return undefined;
  let index = 1;
  for (const field of fields) {
    while (text[index] !== text[0]) {
      if (index >= text.length) return undefined;
      if (field === "regex" && text[index] === "[") {
        const brackets = BRACKETS.exec(text.slice(index));
        if (!brackets) return undefined;
        index += brackets[0].length;
      } else index += text[index] === "\\" ? 2 : 1;
    }
    index++;
  }
  return text.slice(index);
}
