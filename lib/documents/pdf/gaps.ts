import type { Phrase } from "./tables.ts";

/** In ems: a gap that parts two cells, one that may, the widest after a bullet, and how far off the next row can be. */
const WIDE = 0.8;
const NARROW = 0.4;
const LIST_INDENT = 3.5;
const REACH = 6;
const NEIGHBOURS = 50;
const LIST_MARKER = /^(?:[•◦▪‣●○■–*\uf000-\uf0ff-]|\(?\w{1,2}\))$/;
const LIST_NUMBER = /^\w{1,3}\.$/;

interface Gap {
  before: Phrase;
  after: Phrase;
  ems: number;
}

export function isLevel(line: Phrase, next: Phrase): boolean {
  return Math.abs(next.y - line.y) < Math.max(line.size, next.size) * 0.55;
}

/**
 * The pieces that begin a new cell in their line. A full cell leaves little more than a space before the next, so a
 * narrow gap counts where a row nearby has a gap in the same place.
 */
export function cellStarts(pieces: readonly Phrase[]): Set<Phrase> {
  const gaps = pieces.flatMap((after, index): Gap[] => {
    const [earlier, before] = [pieces[index - 2], pieces[index - 1]];
    if (!before || !isLevel(before, after)) return [];
    const ems = (after.left - before.right) / before.size;
    const isFirst = !earlier || !isLevel(earlier, before);
    const isNumber = LIST_NUMBER.test(before.text) || before.size < after.size * 0.9;
    const isMarker = isFirst && (LIST_MARKER.test(before.text) ? ems < LIST_INDENT : ems < WIDE && isNumber);
    const isTypedSpace = Math.abs(after.left - before.right - (before.pitch || after.pitch)) < 0.2;
    return ems < NARROW || isMarker || isTypedSpace ? [] : [{ before, after, ems }];
  });
  const parting = gaps.filter((gap, index) => {
    if (gap.ems >= WIDE) return true;
    const near = gaps.slice(Math.max(index - NEIGHBOURS, 0), index + NEIGHBOURS);
    return (
      !isStretchedSpace(gap, near) && near.some((other) => continues(gap, other) && !isStretchedSpace(other, near))
    );
  });
  return new Set(parting.map(({ after }) => after));
}

/** The spaces of a justified line are all equally wide. */
function isStretchedSpace(gap: Gap, near: readonly Gap[]): boolean {
  return near.some((other) => other !== gap && isLevel(gap.after, other.after) && Math.abs(gap.ems - other.ems) < 0.01);
}

function continues({ before, after }: Gap, other: Gap): boolean {
  if (isLevel(after, other.after) || Math.abs(after.y - other.after.y) > REACH * after.size) return false;
  if (Math.abs(after.left - other.after.left) < 0.1) return true;
  return other.ems >= WIDE && other.before.right < after.left && before.right < other.after.left;
}
