import { blocks, fenced } from "../markdown.ts";
import { cellStarts, isSameLine } from "./gaps.ts";
import { findTables, type Phrase } from "./tables.ts";
import type { FontMetrics, TextRun } from "./text-runs.ts";

/** In ems: a gap that is a space, and the step between two lines of a paragraph. */
const SPACE = 0.12;
const LEADING = 1.65;
const HEADING_SCALE = 1.15;

interface Line extends Phrase {
  kind: "code" | "heading" | "text";
}

/** One page as Markdown, in the order in which it was drawn, which keeps the columns of an article apart. */
export function layOut(runs: readonly TextRun[], metrics: FontMetrics): string {
  const parts = findTables(phrasesOf(runs, metrics));
  return blocks(parts.flatMap((part) => (typeof part === "string" ? part : paragraphs(linesOf(part, metrics)))));
}

function phrasesOf(runs: readonly TextRun[], { pitches }: FontMetrics): Phrase[] {
  const pitched = runs.map((run) => {
    const pitch = (pitches.get(run.font) ?? 0) * run.size;
    return { ...run, pitch: /^[^\u2e80-\uffff]*$/.test(run.text) ? pitch : 0 };
  });
  const starts = cellStarts(pitched);
  const phrases: Phrase[] = [];
  for (const next of pitched) {
    const last = phrases.at(-1);
    if (last && !starts.has(next) && last.tagged === next.tagged && isSameLine(last, next)) append(last, next);
    else phrases.push(next);
  }
  return phrases;
}

function linesOf(phrases: readonly Phrase[], { bodySize }: FontMetrics): Line[] {
  const lines: Phrase[] = [];
  for (const phrase of phrases) {
    const last = lines.at(-1);
    if (last && isSameLine(last, phrase)) append(last, phrase);
    else lines.push({ ...phrase });
  }
  return lines.map((line) => {
    const isHeading = line.size > bodySize * HEADING_SCALE && line.text.length < 120;
    return { ...line, kind: isHeading ? "heading" : line.pitch ? "code" : "text" };
  });
}

function append(line: Phrase, next: Phrase): void {
  const gap = next.left >= line.left ? next.left - line.right : line.left - next.right;
  // Quotes and symbols in code often come from another font.
  const pitch = /[\p{L}\d]/u.test(next.text)
    ? /[\p{L}\d]/u.test(line.text)
      ? line.pitch && next.pitch
      : next.pitch
    : line.pitch;
  const spaces = Math.max(gap > SPACE * line.size ? 1 : 0, pitch ? Math.min(Math.round(gap / pitch), 200) : 0);
  const isRaised =
    /\d$/.test(line.text) && !spaces && next.size < line.size * 0.85 && next.y < line.y - 0.2 * line.size;
  if (next.text.length > line.text.length) Object.assign(line, { size: next.size, y: next.y });
  line.text += (isRaised && /^[-−]?\d/.test(next.text) ? "^" : " ".repeat(spaces)) + next.text;
  line.right = Math.max(line.right, next.right);
  line.pitch = pitch;
}

function paragraphs(lines: readonly Line[]): string[] {
  const groups: Line[][] = [];
  lines.forEach((line, index) => {
    const above = lines[index - 1];
    const step = above ? (line.y - above.y) / line.size : 0;
    // A line of a paragraph may happen to be all code.
    if (line.kind === "code" && above?.kind === "text" && step < 1.3 && Math.abs(line.left - above.left) < 1) {
      line.kind = "text";
    }
    const follows = above?.kind === line.kind && step > 0 && step < (line.kind === "code" ? 3 * LEADING : LEADING);
    if (follows) groups.at(-1)?.push(line);
    else groups.push([line]);
  });
  return groups.map((group) => {
    if (group[0]?.kind === "code") return code(group);
    const texts = group.map(({ text }) => text.replace(/^[•\uf000-\uf0ff] ?/, "- ").replace(/^(?=```|~~~)/, "\\"));
    return group[0]?.kind === "heading" ? `## ${texts.join(" ")}` : texts.join("\n");
  });
}

function code(lines: readonly Line[]): string {
  const margin = Math.min(...lines.map(({ left }) => left));
  const texts = lines.map(({ text, left, y, size, pitch }, index) => {
    const blank = y - (lines[index - 1]?.y ?? y) > 1.9 * size ? "\n" : "";
    return blank + " ".repeat(Math.min(Math.round((left - margin) / pitch), 200)) + text;
  });
  return fenced(texts.join("\n"));
}
