import { joinPresent, outsideBlock, sanitizeLine } from "../../text/format.ts";
import { blockquote } from "../agent/feedback.ts";
import type { RenderedText } from "./rendered-text.ts";
import type { TextComment } from "./view.ts";

const NEARBY = 60;
const MAX_ROW = 400;

/** What a thread is about, for the model. `hasLines` is for plain text, whose rendered lines are the file's. */
export function placeInText(first: TextComment, shown: RenderedText, noun: string, hasLines: boolean): string[] {
  const { quote, span, revision, role, author } = first;
  if (quote === null) return [`On the whole ${noun}.`];
  if (!span) {
    // Not found in the text, so these may be the commenter's own words.
    const quoted =
      role === "owner" ? blockquote(quote) : outsideBlock(role === "reviewer" ? `colleague ${author}` : author, quote);
    return [`On text quoted from revision ${revision}, which this revision does not have:`, quoted];
  }
  const { text } = shown.passages;
  const found = shown.quote(span);
  const { headings = [], parents = [], cell } = shown.blockAt(span.start) ?? {};
  const path = [...headings.slice(-2), ...parents].map((one) => JSON.stringify(sanitizeLine(one, 80)));
  const before = text.slice(Math.max(0, span.start - NEARBY), span.start).replace(/^.*\n/s, "");
  const after = text.slice(span.end, span.end + NEARBY).replace(/\n.*/s, "");
  const lines = [
    path.length > 0 && `Under ${path.join(" > ")}`,
    cell &&
      `In the column ${JSON.stringify(cell.column)} of the row: | ${sanitizeLine(cell.row.join(" | "), MAX_ROW)} |`,
    hasLines ? `On line ${text.slice(0, span.start).split("\n").length}:` : "On:",
    blockquote(found),
    // A few words alone may stand in many places.
    found.length < NEARBY && (before + after).trim() && `in: ${sanitizeLine(before + found + after)}`,
  ];
  return [joinPresent("\n", lines)];
}
