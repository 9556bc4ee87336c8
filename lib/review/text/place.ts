import { joinPresent, outsideBlock, sanitizeLine } from "../../text/format.ts";
import { blockquote } from "../agent/feedback.ts";
import type { Span } from "../view.ts";
import type { RenderedText } from "./rendered-text.ts";
import type { TextComment } from "./view.ts";

const NEARBY = 60;
const MAX_ROW = 400;

const named = (text: string): string => JSON.stringify(sanitizeLine(text, 80));

/** The section, the row or the neighbour by which the model can tell `span` from others that read the same. */
export function surroundingsOf(span: Span, text: RenderedText): string {
  const block = text.blockAt(span.start);
  if (!block) return "";
  const { headings, parents, cell } = block;
  const path = [...headings.slice(-2), ...parents];
  const lead = !cell && text.leadOf(block);
  return joinPresent("\n", [
    path.length > 0 && `Under ${path.map(named).join(" > ")}`,
    cell && `In the column ${named(cell.column)} of the row: | ${sanitizeLine(cell.row.join(" | "), MAX_ROW)} |`,
    lead && `Right after ${named(lead.text)}`,
  ]);
}

/** What a thread is about, for the model. `hasLines` is for plain text, whose rendered lines are the file's. */
export function placeInText(span: Span, shown: RenderedText, hasLines: boolean): string {
  const { text } = shown.passages;
  const found = shown.quote(span);
  const before = text.slice(Math.max(0, span.start - NEARBY), span.start).replace(/^.*\n/s, "");
  const after = text.slice(span.end, span.end + NEARBY).replace(/\n.*/s, "");
  return joinPresent("\n", [
    surroundingsOf(span, shown),
    hasLines ? `On line ${text.slice(0, span.start).split("\n").length}:` : "On:",
    blockquote(found),
    // A few words alone may stand in many places.
    found.length < NEARBY && (before + after).trim() && `in: ${sanitizeLine(before + found + after)}`,
  ]);
}

/** The same for a thread whose text is gone. `surroundings` are those that it had. */
export function outdatedPlace(
  { quote, revision, role, author }: TextComment,
  surroundings: string | undefined,
): string {
  // It may never have been in the text, and so be the commenter's own words.
  const source = role === "reviewer" ? `colleague ${author}` : author;
  return joinPresent("\n", [
    `On text quoted from revision ${revision}, which this revision does not have${surroundings ? " there" : ""}:`,
    surroundings,
    role === "owner" ? blockquote(quote ?? "") : outsideBlock(source, quote ?? ""),
  ]);
}
