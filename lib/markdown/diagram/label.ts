import MarkdownIt from "markdown-it";
import { sanitizeLine } from "../../text/format.ts";
import { escapeHtml } from "../html.ts";

// The library (beautiful-mermaid) finds syntax inside labels, quoted or not. So ASCII punctuation is encoded as
// private-use characters, and decoded in the finished SVG.
const PRIVATE_USE_BASE = 0xe000;
/** Takes one column in the library's layout and leaves no mark. */
export const PAD = "\ue000";

const WRAP_COLUMNS = 32;
const WIDE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff00-\uff60]/gu;
const FORMATTING = /<\/?(?:b|strong|i|em|u|code|small|sub|sup)>|\bfa[bsr]?:fa-[\w-]+/g;
const { unescapeAll } = new MarkdownIt("zero").utils;

/** The lines that a Mermaid label shows: no quotes or formatting, and entities such as `#quot;` decoded. */
export function readLabel(raw: string): string[] {
  const unquoted = raw.trim().replace(/^"([^"]*)"$/, "$1");
  const markdown = /^`(.*)`$/s.exec(unquoted)?.[1];
  return (markdown?.replace(/(\*\*?)(\S.*?)\1/g, "$2") ?? unquoted)
    .replace(FORMATTING, "")
    .split(/<br\s*\/?>|\\n|\n/i)
    .map((line) => sanitizeLine(line.replace(/&#?\w+;|#\w+;/g, decodeEntity)));
}

function decodeEntity(entity: string): string {
  const html = entity.replace(/^#(?=\d)/, "&#").replace(/^#/, "&");
  const decoded = unescapeAll(html);
  return decoded === html ? entity : decoded;
}

/** Breaks long lines between words, as Mermaid does and the library does not. */
export function wrap(lines: string[], limit = WRAP_COLUMNS): string[] {
  return lines.flatMap((line) => {
    const rows: string[] = [];
    for (const word of line.split(" ")) {
      const last = rows.at(-1);
      if (last !== undefined && columns(`${last} ${word}`) <= limit) rows[rows.length - 1] = `${last} ${word}`;
      else rows.push(word);
    }
    return rows;
  });
}

export function columns(text: string): number {
  return text.replace(WIDE, "..").length;
}

export function widest(lines: string[]): number {
  return Math.max(0, ...lines.map(columns));
}

/** A label in which the library finds nothing to interpret, laid out as at least `width` columns. */
export function encodeLabel(lines: string[], width = 0): string {
  const padded = lines.map(
    (line) => toPrivateUse(line, /[^\P{ASCII}\w .,'-]|^['-]|'$/gu) + PAD.repeat(Math.max(0, width - columns(line))),
  );
  return padded.join("<br>") || PAD;
}

/** The same for a place where the library takes one word, and measures it by its length. */
export function encodeWord(text: string): string {
  return toPrivateUse(text, /[^\P{ASCII}\w]/gu) + PAD.repeat(columns(text) - text.length + 1);
}

function toPrivateUse(text: string, risky: RegExp): string {
  return text
    .replace(/[\ue000-\ue07f\ufffe\uffff]/g, "\ufffd")
    .replace(risky, (char) => String.fromCharCode(PRIVATE_USE_BASE + char.charCodeAt(0)));
}

export function decodeLabels(svg: string): string {
  return svg
    .replaceAll(PAD, "")
    .replace(/[\ue020-\ue07e]/g, (char) => escapeHtml(String.fromCharCode(char.charCodeAt(0) - PRIVATE_USE_BASE)));
}
