import { basename } from "node:path";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { textOf } from "../../lib/conversation/entries.ts";
import { convertDocument } from "../../lib/documents/convert.ts";
import { withFile } from "../../lib/documents/file.ts";
import { LIMITS, tooLarge } from "../../lib/documents/limits.ts";
import { cannotRead } from "../../lib/documents/source.ts";
import { Problem } from "../../lib/input/problem.ts";
import { count, stripControlChars } from "../../lib/text/format.ts";
import type { Form } from "./documents.ts";

const MAX_CHARS = 512 * 1024;
const MARKDOWN = /\.(?:md|markdown|mdx)$/i;

export interface Content {
  text: string;
  form: Form;
  /** What a reader should know of the conversion. */
  warning?: string;
}

/** `file` had no symlink in it when it was opened. It may have none now, or any file could be shown to a colleague. */
export function readDocument(file: string): Promise<Content> {
  const name = basename(file);
  return withFile(file, name, async (handle) => {
    const { size } = await handle.stat();
    if (size > LIMITS.fileBytes) throw cannotRead(name, tooLarge(size, LIMITS.fileBytes));
    const { markdown, format, warning } = await convertDocument({ bytes: await handle.readFile(), name });
    const isText = format === "text" || format === "json";
    return {
      text: bounded(markdown, name),
      form: !isText ? "converted" : MARKDOWN.test(name) ? "markdown" : "plain",
      warning,
    };
  });
}

/** The agent's last words that were more than a remark between two calls, or else its last of any kind. */
export function lastAnswer(branch: SessionEntry[]): { entry: SessionEntry; text: string } | undefined {
  const said = branch.flatMap((entry) => {
    if (entry.type !== "message" || entry.message.role !== "assistant") return [];
    const text = textOf(entry.message.content, "\n\n");
    return text.trim() ? { entry, text, isFinal: entry.message.stopReason !== "toolUse" } : [];
  });
  const last = said.findLast(({ isFinal }) => isFinal) ?? said.at(-1);
  return last && { entry: last.entry, text: bounded(last.text, "The answer") };
}

function bounded(text: string, name: string): string {
  if (text.length <= MAX_CHARS) return stripControlChars(text);
  throw new Problem(
    413,
    `${name} has more than ${count(MAX_CHARS, "character")}, which is too long to review. Split it.`,
  );
}
