import { isProblem } from "../input/problem.ts";
import { count, sanitizeLine } from "../text/format.ts";
import { parseInChild } from "./isolate.ts";
import { LIMITS, type Limits, tooLarge } from "./limits.ts";
import { containerOf } from "./signature.ts";
import { type Converted, cannotRead, type DocumentSource, unreadable } from "./source.ts";
import { decode, textFormatOf } from "./text.ts";

export type { Converted, DocumentSource };

const ENCODING_WARNING =
  "Some characters show as \ufffd. The text is probably in an encoding that it does not name, such as Windows-1252 or GBK.";

/** Any document as Markdown. Throws a Problem that names the file and the cause, or the signal's reason. */
export async function convertDocument(
  source: DocumentSource,
  signal?: AbortSignal,
  limits: Limits = LIMITS,
): Promise<Converted> {
  try {
    signal?.throwIfAborted();
    if (source.bytes.length > limits.fileBytes) throw unreadable(tooLarge(source.bytes.length, limits.fileBytes));
    const container = containerOf(source.bytes);
    const converted = container
      ? await parseInChild({ format: container, bytes: source.bytes }, limits, signal)
      : await convertText(source, limits, signal);
    if (converted.markdown.length > limits.markdownChars) {
      throw unreadable(`it holds more than ${count(limits.markdownChars, "character")} of text. Split it.`);
    }
    if (!source.url && !/\S/.test(converted.markdown)) {
      throw unreadable(source.bytes.length === 0 ? "it is empty." : "it holds no text. Pictures of text are not read.");
    }
    return { ...converted, title: sanitizeLine(converted.title ?? "", 200) || undefined };
  } catch (error) {
    throw isProblem(error) ? cannotRead(source.name, error.message) : error;
  }
}

/** This part runs in Pi's process, so it does no work for each line: a file may have a hundred million. */
async function convertText(source: DocumentSource, limits: Limits, signal?: AbortSignal): Promise<Converted> {
  if (source.bytes[0] === 0x1f && source.bytes[1] === 0x8b) {
    throw unreadable(`it is a gzip file. ${source.url ? "Look for an unpacked copy." : "Unpack it with gunzip."}`);
  }
  const plain = decode(source, false);
  if (plain.startsWith("{\\rtf")) throw unreadable("it is an RTF file. Save it as DOCX or PDF.");
  if (plain.slice(0, 8192).includes("\0")) {
    throw unreadable(
      "it is not a known kind of document. It holds NUL bytes, as binary data and UTF-16 without a byte order mark do.",
    );
  }
  const format = textFormatOf(plain, source);
  const isMarkup = format === "html" || format === "xls";
  const text = isMarkup ? decode(source, true) : plain;
  const converted =
    format === "text" || format === "json"
      ? { format, markdown: text }
      : await parseInChild({ format, text, url: source.url }, limits, signal);
  const advice = source.url ? "Look for another source if they matter." : "Convert it to UTF-8 to read them.";
  return converted.markdown.includes("\ufffd") ? { ...converted, warning: `${ENCODING_WARNING} ${advice}` } : converted;
}
