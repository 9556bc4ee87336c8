import { hash } from "node:crypto";
import { joinPresent, sanitizeLine, stripControlChars } from "../../lib/text/format.ts";
import type { Scope } from "./view.ts";

/** A list item, a line of prose or a code block. */
export interface Note {
  scope: Scope;
  text: string;
  /** The headings above it and the line that leads into its list, such as "Staging › Never do these:". */
  heading: string;
  /** How many notes before it in the file have the same text. */
  duplicateIndex?: number;
  /** Its list marker, such as "- ". Empty for a paragraph. */
  marker: string;
  /** Its range of lines in the file. `to` is exclusive. */
  from: number;
  to: number;
}

/** A heading has a `level`; anything else has 0. */
type Block = Pick<Note, "text" | "marker" | "from" | "to"> & { level: number };

const ITEM = /^ ?(?:[-*+•]|\d{1,9}[.)])(?:[ \t\u00a0\u3000]+|$)/;
const HEADING = /^ {0,3}(#{1,6})(?:\s|$)/;
const LEAD_IN_CHARS = 120;
const LONG_CHARS = 2000;
const RULE = /^ {0,3}(?:={3,}|(?:[-*_] *){3,})$/;
const FENCE = /^ ?(`{3,}|~{3,})[^`]*$/;
/** It ends in a colon, or is a label in bold. */
export const LEADS_IN = /[:：]\**$|(?:^|› )\*\*[^*\n]{1,60}\*\*$/;
const INDENTED = /^(?: {2}|\t)/;
const WRAPPED_CHARS = 50;
const MAX_SENTENCE_LINES = 30;
const SENTENCE_END = /[.!?:。！？：][)"'*`]{0,3}$/;
const MID_SENTENCE = /(?:[,，、]|\b(?:a|an|the|and|or|of|to|in|on|at|by|for|with|from|is|are))$/;

/** Each with its line ending, so that joining them gives the same bytes. */
export function linesOf(source: string): string[] {
  return source.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
}

/** Goes by lines, not by a Markdown parser: it runs before the first request, and an edit must find its lines again. */
export function parseNotes(scope: Scope, source: string[]): Note[] {
  const lines = source.map((line) => line.trimEnd());
  const hasFrontMatter = lines[0] === "---" && /^\w[\w -]*:/.test(lines[1] ?? "");
  const blocks = blocksOf(lines, hasFrontMatter ? lines.indexOf("---", 1) + 1 : 0);
  const path: Block[] = [];
  const seen = new Map<string, number>();
  let leadIn = "";
  return blocks
    .flatMap((block, index): Note[] => {
      const { level, text, marker, from, to } = block;
      while (level && (path.at(-1)?.level ?? 0) >= level) path.pop();
      const above = blocks[index - 1];
      const isUnderLeadIn = marker !== "" || (!level && above?.to === from && !above.marker);
      const heading = joinPresent(" › ", [...path.map((each) => each.text), isUnderLeadIn && leadIn]);
      if (!marker && !level && LEADS_IN.test(text)) leadIn = sanitizeLine(text, LEAD_IN_CHARS);
      else if (!isUnderLeadIn) leadIn = "";
      if (!level) return splitLongItem({ scope, text, heading, marker, from, to }, lines);
      path.push(block);
      // With nothing under it, a sentence that is set as a heading is a note itself.
      const isBare = (blocks[index + 1]?.level ?? 1) > 0 && (blocks[index + 1]?.level ?? 1) <= level;
      return isBare && text.split(" ").length > 2 ? [{ scope, text, heading, marker, from, to }] : [];
    })
    .map((note) => {
      const duplicateIndex = seen.get(note.text);
      seen.set(note.text, (duplicateIndex ?? 0) + 1);
      return duplicateIndex ? { ...note, duplicateIndex } : note;
    });
}

/** Splits a long item into its sub-items, since as one note it would never fit the budget. */
function splitLongItem(note: Note, lines: string[]): Note[] {
  const first =
    note.text.length > LONG_CHARS && note.marker
      ? lines.findIndex((line, at) => at > note.from && at < note.to && ITEM.test(line.trim()))
      : -1;
  const indent = /^\s+/.exec(lines[first] ?? "")?.[0];
  if (!indent) return [note];
  const text = textOf(lines.slice(note.from, first), note.marker);
  const heading = joinPresent(" › ", [note.heading, sanitizeLine(text, LEAD_IN_CHARS)]);
  const inner = lines.map((line, at) => (at >= first && at < note.to ? line.replace(indent, "") : ""));
  const parts = blocksOf(inner.slice(0, note.to), first).map(({ text, marker, from, to }) => {
    return { scope: note.scope, text, heading, from, to, marker: indent + (marker || "- ") };
  });
  return [...(text ? [{ ...note, text, to: first }] : []), ...parts];
}

function blocksOf(lines: string[], start: number): Block[] {
  const blocks: Block[] = [];
  const closers = new Map<string, number>();
  /** The end of a block that `isLast` closes. One that is never closed is no block, and is not looked for again. */
  const endOf = (from: number, mark: string, isLast: (line: string) => boolean): number | undefined => {
    let at = Math.max(from, closers.get(mark) ?? 0);
    while (at < lines.length && !isLast(lines[at] ?? "")) at++;
    closers.set(mark, at);
    return at < lines.length ? at + 1 : undefined;
  };
  const starts = (line: string): boolean => [ITEM, HEADING, RULE, FENCE, /^<!--/].some((mark) => mark.test(line));

  for (let from = start, to = start + 1; from < lines.length; from = to, to = from + 1) {
    const first = lines[from] ?? "";
    if (first === "" || RULE.test(first)) continue;
    const comment = first.startsWith("<!--") && endOf(from, "-->", (line) => line.includes("-->"));
    if (comment && lines[comment - 1]?.endsWith("-->")) {
      to = comment;
      continue;
    }
    const marker = ITEM.exec(first)?.[0] ?? "";
    const fence = FENCE.exec(first)?.[1];
    const underline = !starts(first) && /^(?:={3,}|-{3,})$/.exec(lines[to] ?? "")?.[0];
    const level = HEADING.exec(first)?.[1]?.length ?? (underline ? (underline.startsWith("=") ? 1 : 2) : 0);
    if (level) {
      if (underline) to++;
      blocks.push({ level, text: sanitizeLine(textOf([first.replace(HEADING, "")], "")), marker, from, to });
      continue;
    }
    const closed = fence && endOf(to, fence, (line) => line.replace(/^ /, "").startsWith(fence));
    if (closed) to = closed;
    else to = marker ? itemEnd(lines, from) : paragraphEnd(lines, from, starts);
    const text = textOf(lines.slice(from, to), marker);
    if (text) blocks.push({ level, text, marker, from, to });
  }
  return blocks;
}

/** Only indented lines continue an item. Markdown also allows a plain one, but that is how a person appends a note. */
function itemEnd(lines: string[], from: number): number {
  let to = from + 1;
  for (let next = to; next < lines.length && (lines[next] === "" || INDENTED.test(lines[next] ?? "")); next++) {
    if (lines[next] !== "") to = next + 1;
  }
  return to;
}

/** A line is a note of its own, unless it is plainly part of a table, a quotation or a wrapped sentence. */
function paragraphEnd(lines: string[], from: number, starts: (line: string) => boolean): number {
  let to = from + 1;
  for (let next = to; next < Math.min(lines.length, to + MAX_SENTENCE_LINES); next++) {
    const [last = "", line = ""] = [lines[next - 1], lines[next]];
    if (line === "" || starts(line)) break;
    const isBlock = INDENTED.test(line) || (/^[|>]/.test(line) && line[0] === last[0]);
    const isWrapped =
      last.length >= WRAPPED_CHARS && !SENTENCE_END.test(last) && (/^\p{Ll}/u.test(line) || MID_SENTENCE.test(last));
    if (!isBlock && !isWrapped) break;
    if (isBlock || SENTENCE_END.test(line)) to = next + 1;
  }
  return to;
}

/** Without its marker, its indentation and its comments. In code, a comment is content. */
function textOf([first = "", ...rest]: string[], marker: string): string {
  const lines = [
    first.slice(marker.length),
    ...rest.map((line) => (marker ? line.replace(/^\t|^ +/, (indent) => indent.slice(marker.length)) : line)),
  ];
  const text = stripControlChars(lines.join("\n"));
  return (
    text.includes("-->") && !/```|~~~/.test(text) ? text.replace(/ ?(?<!`)<!--.{0,2000}?-->/gs, "") : text
  ).trim();
}

export function itemOf(text: string, marker = "- "): string[] {
  return text.split("\n").map((line, index) => (index === 0 ? marker : line && " ".repeat(marker.length)) + line);
}

/** A hash of the text, so that the file needs no ids. */
export function idOf({ scope, text, duplicateIndex }: Pick<Note, "scope" | "text" | "duplicateIndex">): string {
  return hash("sha256", `${scope}${duplicateIndex ?? ""}\n${text}`).slice(0, 8);
}

/** Ignores spacing, quotes, final punctuation, and case except in options such as -D. */
export function comparisonKey(text: string): string {
  return text
    .normalize("NFKC")
    .replace(/(?<!\S)(?!`?-)\S+/g, (word) => word.toLowerCase())
    .replace(/[`"“”‘’']/g, "")
    .replace(/\s+/g, " ")
    .replace(/[ .!。]{1,5}$/, "");
}
