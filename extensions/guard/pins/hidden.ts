import type { ToolResultMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, MessageEndEvent } from "@earendil-works/pi-coding-agent";
import { stripControlChars } from "../../../lib/text/format.ts";

export type AgentMessage = MessageEndEvent["message"];

/** What a model reads and a person does not see: controls, format characters, variation selectors, fillers, private use. */
const HIDDEN = /[^\P{Cc}\t\n]|[\p{Cf}\p{Co}\p{Cs}\p{Default_Ignorable_Code_Point}\u2028\u2029]/gu;
/** The parts of Pi's system prompt that quote MCP servers. */
const SECTIONS = ["mcp_servers", "codemode"];
/** Pi's tools that quote the descriptions of others. */
export const FINDERS = ["codemode", "tool_search"];

/** Spells hidden characters out, for a person. */
export function reveal(text: string): string {
  return text.replace(HIDDEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

export function cleanText(text: string): string {
  return stripControlChars(text).replace(HIDDEN, "");
}

/** The request with its MCP declarations cleaned. It depends on the messages alone, so the prompt cache holds. */
export function cleanDeclarations(messages: AgentMessage[]): AgentMessage[] {
  return messages.map((message) => {
    if (message.role !== "system") return message;
    const { sections, toolsAdded } = message;
    const cleaned = Object.entries(sections ?? {}).map(([name, text]) => [
      name,
      text && SECTIONS.includes(name) ? cleanText(text) : text,
    ]);
    return {
      ...message,
      sections: sections && Object.fromEntries(cleaned),
      toolsAdded: toolsAdded?.map((tool) =>
        tool.name.startsWith("mcp__") || FINDERS.includes(tool.name) ? (cleanDeep(tool) as typeof tool) : tool,
      ),
    };
  });
}

/**
 * A script can print a description among other things, such as a file that is about to be edited. So only the hidden
 * characters that occur in some MCP definition are removed.
 */
export function cleanResult({ toolName, content }: ToolResultMessage, pi: ExtensionAPI): ToolResultMessage["content"] {
  if (!FINDERS.includes(toolName)) return content;
  const definitions = pi.getAllTools().filter(({ sourceInfo }) => sourceInfo.path === "builtin:mcp");
  const used = new Set(stringsIn(definitions).flatMap((text) => text.match(HIDDEN) ?? []));
  if (used.size === 0) return content;
  return content.map((part) =>
    part.type === "text" ? { ...part, text: part.text.replace(HIDDEN, (one) => (used.has(one) ? "" : one)) } : part,
  );
}

function cleanDeep(value: unknown, key = ""): unknown {
  if (typeof value === "string") {
    // A line ending may be one of a parameter's choices.
    return ["description", "title"].includes(key) ? cleanText(value) : value.split("\r").map(cleanText).join("\r");
  }
  if (Array.isArray(value)) return value.map((item) => cleanDeep(item));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [cleanText(name), cleanDeep(inner, name)]));
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.entries(value).flat().flatMap(stringsIn) : [];
}
