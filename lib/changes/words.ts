import { textOf } from "../markdown/html.ts";
import { diffWords, type LinePart, replacedLines } from "../text/word-diff.ts";
import type { DiffLine } from "./view.ts";

// This runs on Pi's thread. Past these limits, lines are shown as changed without saying where.
const MAX_LINE_CHARS = 4000;
const MAX_WORD_EDITS = 40;
const MAX_PAIRS = 5000;

/** Marks the changed words wherever removed lines are followed by added ones. */
export function markWords(lines: DiffLine[]): void {
  for (const [removed, added] of replacedLines(lines).slice(0, MAX_PAIRS)) {
    const [before, after] = [textOf(removed.html), textOf(added.html)];
    if (Math.max(before.length, after.length) > MAX_LINE_CHARS) continue;
    const minSharedChars = Math.min(before.trim().length, after.trim().length) / 3;
    const parts = diffWords(before, after, { maxEdits: MAX_WORD_EDITS, minSharedChars });
    if (!parts) continue;
    removed.html = withMarks(removed.html, parts.before);
    added.html = withMarks(added.html, parts.after);
  }
}

/** `parts` make up the text of `html`. A mark is cut at each tag, so that it nests inside the highlighting. */
function withMarks(html: string, parts: LinePart[]): string {
  const isChanged = parts.flatMap(({ text, changed }) => Array.from(text, () => changed)).values();
  return html
    .replace(/<[^>]*>|&[^;]*;|./gsu, (token) =>
      !token.startsWith("<") && isChanged.next().value ? `<mark>${token}</mark>` : token,
    )
    .replaceAll("</mark><mark>", "");
}
