import { Problem } from "../input/problem.ts";

/** Under the 50 KB at which Pi cuts its own results. */
const PAGE_BYTES = 40_000;
const FOUND_BYTES = 8_000;
const CONTEXT_CHARS = 400;
const MAX_FIND_CHARS = 500;
const LISTED_MATCHES = 10;
const MAX_HEADER_CHARS = 2_000;

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]`;
const TOKEN = new RegExp(String.raw`(?:(?!${UNSPACED})[\p{L}\p{N}])+|\s+|.`, "gu");
/** The syntax of emphasis, code and links, which may stand between the words that are searched for. */
const MARKDOWN_MARKS = "(?:[*_`~[]|\\]\\([^\\s()]{0,2000}\\)){0,6}";
const FENCE = /^[ >]{0,40}(?:(?:[-*]|\d+\.) )?(`{3,40})([^`\n]{0,200})\n/gm;

/**
 * One page of a long text: from character `start`, or around the first `find` at or after it. `next` spells the call
 * that continues. The note quotes nothing from the text, so it goes outside the block; it is empty if the page is all.
 * Throws a Problem when `start` is past the end or `find` is not there.
 */
export function pageOf(
  text: string,
  request: { start?: number; find?: string },
  next: (start: number) => string,
): { text: string; note: string } {
  const { start = 0 } = request;
  const find = request.find?.trim();
  const last = Math.max(text.length - 1, 0);
  if (!Number.isInteger(start) || start < 0 || start > last) {
    throw new Problem(400, `start must be a whole number from 0 to ${last}, not ${start}.`);
  }
  const from = codePointStart(text, find ? contextStart(text, firstMatch(text, find, start)) : start);
  const to = pageEnd(text, from, find ? FOUND_BYTES : PAGE_BYTES);
  const page = pageNumberAt(text, from);
  // A match that the cut runs through counts as a later one.
  const later = find && to < text.length ? matches(text, find, to - find.length + 1) : [];
  const listed = later.slice(0, LISTED_MATCHES).join(", ") + (later.length > LISTED_MATCHES ? " and more" : "");
  const notes = [
    (from > 0 || to < text.length) && `Characters ${from} to ${to} of ${text.length}.`,
    page && `This begins on page ${page}.`,
    listed && `Later matches, to use as start: ${listed}.`,
    to < text.length ? `Continue with ${next(to)}` : from > 0 && "This is the end.",
  ];
  const opening = fenceAt(text, from) || tableHeaderAt(text, from);
  return { text: opening + text.slice(from, to), note: notes.filter(Boolean).join(" ") };
}

/** Ignores case, the style of quotes, where lines happen to break, and Markdown's marks around words. */
function matches(text: string, find: string, from: number): number[] {
  const source = (find.match(TOKEN) ?? [])
    // No marks before a mark, so that there is only one way to match.
    .map((token, index) => (index === 0 || /[*_`~[\]]/.test(token) ? "" : MARKDOWN_MARKS) + patternOf(token))
    .join("");
  const pattern = new RegExp(source, "giu");
  pattern.lastIndex = from;
  return Array.from(text.matchAll(pattern).take(LISTED_MATCHES + 1), ({ index }) => index);
}

function patternOf(token: string): string {
  return token
    .replace(/[\\^$.*+?()[\]{}|]/, "\\$&")
    .replace(/['‘’]/, "['‘’]")
    .replace(/["“”]/, '["“”]')
    .replace(/\s+/, "\\s+")
    .replace(new RegExp(UNSPACED, "u"), "$&\\n?");
}

function firstMatch(text: string, find: string, start: number): number {
  if (find.length > MAX_FIND_CHARS) throw new Problem(400, `find may have ${MAX_FIND_CHARS} characters at most.`);
  const [first] = matches(text, find, start);
  if (first !== undefined) return first;
  const [earlier] = matches(text, find, 0);
  const advice = earlier === undefined ? "Try fewer or other words." : `It first occurs at ${earlier}, before start.`;
  throw new Problem(404, `Found no ${JSON.stringify(find)}. ${advice}`);
}

/** A little before `match`, at the start of a line if there is one. */
function contextStart(text: string, match: number): number {
  if (match <= CONTEXT_CHARS) return 0;
  const from = match - CONTEXT_CHARS;
  return from + text.slice(from, match).indexOf("\n") + 1;
}

function codePointStart(text: string, index: number): number {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}

/** Counts bytes, which follow tokens more closely than characters do, and prefers to end between blocks or lines. */
function pageEnd(text: string, from: number, bytes: number): number {
  const { read } = new TextEncoder().encodeInto(text.slice(from, from + bytes + 1), new Uint8Array(bytes));
  if (from + read === text.length) return text.length;
  const page = text.slice(from, from + read);
  const cut = ["\n\n", "\n", " "].find((gap) => page.lastIndexOf(gap) > read * 0.75);
  return from + (cut ? page.lastIndexOf(cut) + cut.length : read);
}

function pageNumberAt(text: string, index: number): string | undefined {
  if (index === 0 || !text.startsWith("[Page 1]\n")) return undefined;
  const mark = text.lastIndexOf("\n[Page ", index - 1) + 1;
  return /^\[Page (\d+)\]/.exec(text.slice(mark, mark + 20))?.[1];
}

/** A page that begins inside a code block opens it again, or its closing fence would seem to open one. */
function fenceAt(text: string, index: number): string {
  let open = { fence: "", language: "" };
  for (const [, fence = "", info = ""] of text.slice(0, index).matchAll(FENCE)) {
    if (!open.fence) open = { fence, language: info.trim() };
    else if (fence.length >= open.fence.length && !info.trim()) open = { fence: "", language: "" };
  }
  return open.fence && `${open.fence}${open.language}\n`;
}

/** A page that begins among a table's rows repeats the column names. */
function tableHeaderAt(text: string, index: number): string {
  if (index === 0 || !text.startsWith("|\n|", index - 2)) return "";
  const gap = text.lastIndexOf("\n\n", index);
  const top = gap < 0 ? 0 : gap + 2;
  return /^\|.*\n\|(?: --- \|)+\n/.exec(text.slice(top, Math.min(index, top + MAX_HEADER_CHARS)))?.[0] ?? "";
}
