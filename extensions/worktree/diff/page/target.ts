import { randomId } from "../../../../lib/web/random-id.ts";
import { type Followed, follower, type NumberedLines, sideOf } from "../shared/follow.ts";
import { editable } from "../shared/suggestion.ts";
import type { Lines, VersionedDiff } from "../view.ts";

/** What a comment is being written on: a file, or lines of one version of it. */
export interface Target extends Partial<Lines> {
  /** Of its box, which keeps it wherever it goes. */
  id?: string;
  version?: string;
  /** The lines, unless they are too long for a suggestion or the diff leaves some out. */
  quote?: string;
  /** Its file had another path in that version. */
  hasMoved?: boolean;
}

/** Where a target's lines are in the version that is drawn. */
export type Place = Followed & { version: string };

/** By target: the file as it was when the lines were picked. After a reload there is only the quote to go by. */
const pickedFrom = new Map<string | undefined, NumberedLines>();

export function fileTarget(): Target {
  return { id: randomId() };
}

/** The quote comes from the diff, since lines that are folded away are not in the DOM. */
export function linesTarget(lines: Lines, { diff, version }: VersionedDiff, maxChars: number): Target {
  const { side, start, end } = lines;
  const id = randomId();
  const text = sideOf(diff, side);
  pickedFrom.set(id, text);
  const own = text.filter(([number]) => number >= start && number <= end);
  const quote = editable(own.map(([, line]) => line).join("\n"));
  const isWhole = own.length > end - start && quote.length <= maxChars;
  return { ...lines, id, version, quote: isWhole ? quote : undefined };
}

export function forgetTarget(target: Target | undefined): void {
  pickedFrom.delete(target?.id);
}

/** Follows the lines as Pi will once the comment is posted. If they are gone, it is the nearest line that is left. */
export function placeOf(target: Target, { diff, version }: VersionedDiff): Place | undefined {
  const { id, side = "after", start = 0, end = start, quote } = target;
  if (version === target.version) return { start, end, version, changed: false };
  const plain = (text: NumberedLines): NumberedLines => text.map(([number, line]) => [number, editable(line)]);
  const now = plain(sideOf(diff, side));
  const quoted: NumberedLines = quote?.split("\n").map((line, at) => [start + at, line]) ?? [];
  const found = follower(plain(pickedFrom.get(id) ?? quoted), now)({ start, end });
  if (found) return { ...found, version };
  const [nearest] = now.findLast(([number]) => number <= end) ?? now[0] ?? [];
  return nearest ? { start: nearest, end: nearest, version, changed: true } : undefined;
}
