import type { Phrase } from "./tables.ts";

// Distances are in ems.
/** A gap this wide separates two cells. */
const WIDE = 0.8;
/** A gap this wide does so if a nearby row has one in the same place. */
const NARROW = 0.4;
const LIST_INDENT = 3.5;
const MAX_ROW_DISTANCE = 6;
const NEIGHBOURS = 50;
const LIST_MARKER = /^(?:[•◦▪‣●○■–*\uf000-\uf0ff-]|\(?\w{1,2}\))$/;
const LIST_NUMBER = /^\w{1,3}\.$/;

interface Gap {
  before: Phrase;
  after: Phrase;
  ems: number;
}

export function isSameLine(line: Phrase, next: Phrase): boolean {
  return Math.abs(next.y - line.y) < Math.max(line.size, next.size) * 0.55;
}

/** The runs that begin a new table cell in their line. */
export function cellStarts(runs: readonly Phrase[]): Set<Phrase> {
  const gaps = runs.flatMap((after, index): Gap[] => {
    const [earlier, before] = [runs[index - 2], runs[index - 1]];
    if (!before || !isSameLine(before, after)) return [];
    const ems = (after.left - before.right) / before.size;
    const isFirst = !earlier || !isSameLine(earlier, before);
    const isNumber = LIST_NUMBER.test(before.text) || before.size < after.size * 0.9;
    const isMarker = isFirst && (LIST_MARKER.test(before.text) ? ems < LIST_INDENT : ems < WIDE && isNumber);
    const isTypedSpace = Math.abs(after.left - before.right - (before.pitch || after.pitch)) < 0.2;
    return ems < NARROW || isMarker || isTypedSpace ? [] : [{ before, after, ems }];
  });
  const separators = gaps.filter((gap, index) => {
    if (gap.ems >= WIDE) return true;
    const near = gaps.slice(Math.max(index - NEIGHBOURS, 0), index + NEIGHBOURS);
    return (
      !isStretchedSpace(gap, near) && near.some((other) => continues(gap, other) && !isStretchedSpace(other, near))
    );
  });
  return new Set(separators.map(({ after }) => after));
}

/** The spaces of a justified line are all equally wide. */
function isStretchedSpace(gap: Gap, near: readonly Gap[]): boolean {
  return near.some(
    (other) => other !== gap && isSameLine(gap.after, other.after) && Math.abs(gap.ems - other.ems) < 0.01,
  );
}

function continues({ before, after }: Gap, other: Gap): boolean {
  if (isSameLine(after, other.after) || Math.abs(after.y - other.after.y) > MAX_ROW_DISTANCE * after.size) return false;
  if (Math.abs(after.left - other.after.left) < 0.1) return true;
  return other.ems >= WIDE && other.before.right < after.left && before.right < other.after.left;
}
