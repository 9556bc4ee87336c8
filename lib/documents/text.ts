import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import sniffEncoding from "html-encoding-sniffer";
import type { DocumentSource } from "./source.ts";

export type TextFormat = "html" | "csv" | "ipynb" | "xls" | "json" | "text";

const HTML_START =
  /^\s*(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*-->\s*)*<(?:!doctype\s+html|html|head|body|meta|table)[\s>]/is;
const BY_TYPE: readonly [RegExp, TextFormat][] = [
  [/^(?:text\/html|application\/xhtml)/i, "html"],
  [/^text\/(?:csv|tab-separated)/i, "csv"],
  [/^application\/(?:[\w.-]+\+)?json/i, "json"],
  [/^text\/|^application\/(?:[\w.-]+\+)?xml/i, "text"],
];

/** Decodes as a browser does: by the BOM, the header, then a page's own declaration. Anything else is UTF-8. */
export function decode({ bytes, contentType = "" }: DocumentSource, isMarkup: boolean): string {
  const encoding = sniffEncoding(isMarkup ? bytes : bytes.subarray(0, 3), {
    transportLayerEncodingLabel: /charset\s*=\s*["']?([^\s"';]+)/i.exec(contentType)?.[1],
    defaultEncoding: "UTF-8",
  });
  return legacyHookDecode(bytes, encoding);
}

/** A Content-Type header wins over the content, so that a page's source served as plain text stays source. */
export function textFormatOf(text: string, { name, contentType = "" }: DocumentSource): TextFormat {
  const served = BY_TYPE.find(([type]) => type.test(contentType))?.[1];
  const isNotebook = /^\s*\{\s*"(?:cells|metadata|nbformat)"/.test(text) && /"nbformat"\s*:/.test(text);
  if (served !== "html" && (/\.ipynb$/i.test(name) ? /^\s*\{/.test(text) : !served && isNotebook)) return "ipynb";
  if (served) return served;

  const head = text.slice(0, 4096);
  if (/^\s*<\?xml.*<Workbook\s[^>]*urn:schemas-microsoft-com:office:spreadsheet/s.test(head)) return "xls";
  if (/\.(?:md|markdown)$/i.test(name)) return "text";
  if (HTML_START.test(head) || /\.x?html?$/i.test(name)) return "html";
  return /\.(?:csv|tsv)$/i.test(name) || isDelimited(text) ? "csv" : "text";
}

/** Whether the first lines all hold as many of one separator, and not in the places where prose and code have it. */
function isDelimited(text: string): boolean {
  const head = text.slice(0, 20_000);
  const lines = head.replace(/"[^"]*"/g, "x").match(/.+/g) ?? [];
  const whole = lines.slice(0, head === text ? 20 : Math.min(20, lines.length - 1));
  if (whole.length < 3 || /^\s*[[{<]/.test(head)) return false;
  return [/(?<!^\t*)\t/g, /;(?! |$)/g, /,(?! |$)/g].some((separator) => {
    const [names = 0, ...rows] = whole.map((line) => line.match(separator)?.length ?? 0);
    return names > 0 && rows.every((cells) => cells === names);
  });
}
