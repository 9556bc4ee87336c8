import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { isRecord } from "../../../lib/config/files.ts";
import { THINKING, type Thinking } from "../../../lib/conversation/model.ts";
import { messageOf, sanitizeLine, stripControlChars } from "../../../lib/text/format.ts";
import { isTypoOf } from "../../../lib/text/typo.ts";

export interface Definition {
  name: string;
  description: string;
  prompt: string;
  model?: string;
  thinking?: Thinking;
  /** As the file spells them. Without a list the agent has its parent's tools. */
  tools?: string[];
  deniedTools: string[];
  readOnly: boolean;
  /** Whether a read-only agent may run commands, under plan mode's rules for the shell. */
  shell: boolean;
  maxTurns?: number;
  timeoutMs?: number;
  /** Keys of the file that have no effect here. */
  ignored: string[];
}

/** Each field with its spellings here, in Claude Code and in pi-subagents. Case, `-` and `_` do not count. */
const FIELDS = {
  name: ["name"],
  description: ["description"],
  model: ["model"],
  thinking: ["thinking", "effort"],
  tools: ["tools", "allowedTools"],
  deniedTools: ["disallowedTools", "excludeTools"],
  readOnly: ["readOnly"],
  permissionMode: ["permissionMode"],
  shell: ["shell"],
  maxTurns: ["maxTurns"],
  timeoutMs: ["timeoutMs"],
  runner: ["runner", "launcher"],
  color: ["color"],
};
const RESTRICTIONS = (
  ["tools", "deniedTools", "readOnly", "permissionMode", "shell", "maxTurns", "timeoutMs"] as const
).flatMap((field) => FIELDS[field]);
const NAME = /^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,63}$/u;
/** An unquoted `*`, which YAML would take for the start of an alias. */
const BARE_STAR = /^((?:[\w-]+:| *-) +\[?)\*(?= *(?:\]|#|$))/gm;
/** A description that is not quoted, or goes on after its closing quote. */
const PROSE = /^description:[ \t]+(?:[^\s"'|>]|(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'(?!'))[ \t]*[^\s#])/i;

const normalizeKey = (key: string): string => key.toLowerCase().replace(/[-_\s]/g, "");
const isOneOf = (key: string, names: string[]): boolean =>
  names.some((name) => normalizeKey(name) === normalizeKey(key));
const isKnown = (key: string): boolean => isOneOf(key, Object.values(FIELDS).flat());
const restrictionLike = (key: string): string | undefined =>
  RESTRICTIONS.find((name) => isTypoOf(normalizeKey(key), normalizeKey(name)));

/** Reads an agent file. An error's message completes the sentence "<file> was not loaded: ". */
export function parseDefinition(text: string, fallbackName: string): Definition {
  const { fields, body } = split(text);
  const keys = Object.keys(fields);
  const get = (field: keyof typeof FIELDS): unknown => {
    const [key, again] = keys.filter((one) => isOneOf(one, FIELDS[field]));
    if (again) throw new Error(`it has both "${key}" and "${again}". Keep one`);
    return key === undefined ? undefined : fields[key];
  };
  const textField = (field: keyof typeof FIELDS): string | undefined => {
    const value = get(field) ?? "";
    if (typeof value === "object") throw new Error(`"${field}" must be plain text. Put it in quotes`);
    return sanitizeLine(String(value)) || undefined;
  };
  const choice = <Value extends string>(field: keyof typeof FIELDS, values: readonly Value[]): Value | undefined => {
    const word = textField(field);
    const value = values.find((one) => one === word?.toLowerCase());
    if (word && !value) throw new Error(`"${field}" is "${word}", and must be one of: ${values.join(", ")}`);
    return value;
  };
  const limit = (field: keyof typeof FIELDS): number | undefined => {
    const word = textField(field);
    if (word && !/^[1-9]\d*$/.test(word))
      throw new Error(`"${field}" is "${word}", and must be a whole number above 0`);
    return word ? Number(word) : undefined;
  };

  const ignored = keys.filter((key) => !isKnown(key));
  for (const key of ignored) {
    const meant = restrictionLike(key);
    if (meant) throw new Error(`"${key}" is not a key, so it would restrict nothing. Write "${meant}"`);
  }
  // Such a file leaves its restrictions to that program, so running it here would drop them.
  if (get("runner")) throw new Error('it runs under another program ("runner" or "launcher"), and agents here are Pi');
  const name = textField("name") ?? fallbackName;
  if (!NAME.test(name)) throw new Error('"name" must be at most 64 letters, digits, spaces, dots or dashes');
  const shell = choice("shell", ["read-only"]) !== undefined;
  const readOnly = choice("readOnly", ["true", "false", "yes", "no"]);
  const tools = get("tools") === undefined ? undefined : toolList(get("tools"));
  return {
    name,
    // Claude Code writes its line breaks as a backslash and an n.
    description: sanitizeLine(textField("description")?.replaceAll("\\n", " ") ?? ""),
    prompt: body,
    model: textField("model"),
    thinking: get("thinking") === false ? "off" : choice("thinking", THINKING),
    tools: tools?.some((tool) => /^(\*|all( tools)?)$/i.test(tool)) ? undefined : tools,
    deniedTools: toolList(get("deniedTools")),
    readOnly:
      readOnly === "true" || readOnly === "yes" || shell || textField("permissionMode")?.toLowerCase() === "plan",
    shell,
    maxTurns: limit("maxTurns"),
    timeoutMs: limit("timeoutMs"),
    ignored,
  };
}

function split(text: string): { fields: Record<string, unknown>; body: string } {
  const [, opening = "", head, body] = /^(\s*---[ \t]*\n)(.*?)^---[ \t]*$(.*)/ms.exec(stripControlChars(text)) ?? [];
  if (head === undefined || body === undefined)
    throw new Error("it must begin with front matter between two --- lines");
  let fields: unknown;
  try {
    // Text that was copied from a web page has no-break spaces, which are no spaces to YAML.
    const yaml = quoteDescription(head.replace(/\p{Zs}/gu, " ")).replace(BARE_STAR, '$1"*"');
    // Empty lines stand in for the opening, so that an error counts lines as the file does.
    fields = parseFrontmatter(`---\n${opening.replace(/[^\n]/g, "")}${yaml}\n---`).frontmatter;
  } catch (error) {
    throw new Error(`its front matter is not YAML (${messageOf(error).split(/:?\n/)[0]})`);
  }
  if (!isRecord(fields)) throw new Error('its front matter must be lines of "key: value"');
  return { fields, body: body.trim() };
}

/** Claude Code reads an unquoted description as prose, colons and example dialogues included. YAML does not. */
function quoteDescription(head: string): string {
  const lines = head.split("\n");
  const from = lines.findIndex((line) => PROSE.test(line));
  if (from < 0) return head;
  // A restriction must never be read as prose, however it is spelt or indented.
  const isKey = (line: string): boolean => {
    const key = /^(.*?):/.exec(line)?.[1] ?? "";
    return (
      isKnown(key) || Boolean(restrictionLike(key)) || /^(?!(context|user|assistant|examples?):)[\w-]+:/i.test(line)
    );
  };
  const next = lines.findIndex((line, index) => index > from && isKey(line));
  const taken = lines.splice(from, (next < 0 ? lines.length : next) - from);
  const prose = taken.filter((line) => !line.startsWith("#")).join("\n");
  const quoted = `description: ${JSON.stringify(prose.slice("description:".length))}`;
  return lines.toSpliced(from, 0, quoted + "\n".repeat(taken.length - 1)).join("\n");
}

/** A YAML list, or names separated by commas or spaces. `Bash(git diff:*, git log:*)` stays in one piece. */
function toolList(value: unknown): string[] {
  const entries = [value ?? []].flat();
  if (entries.some((entry) => typeof entry !== "string")) throw new Error("a list of tools must hold names only");
  return sanitizeLine(entries.join(",")).match(/all tools|[^\s,;()]+( ?\([^)]*\)?)?/gi) ?? [];
}
