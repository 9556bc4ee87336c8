import { isUtf8 } from "node:buffer";
import { diffArrays } from "diff";

/** Where git looks for a NUL to tell that a file is binary. */
const SNIFFED_BYTES = 8000;
/** This runs on Pi's thread. Past this many changed lines, all between the first and the last count as changed. */
const MAX_EDITS = 1500;
/** A character of several bytes, by its shape, or else one byte that is not ASCII. */
const SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

export interface LineRun {
  kind: "same" | "added" | "removed";
  lines: string[];
}

export function isBinary(bytes: Buffer): boolean {
  return bytes.subarray(0, SNIFFED_BYTES).includes(0);
}

/** Each line with its line break, and with one character for each byte, so that joining them gives the same bytes. */
export function byteLines(bytes: Buffer | undefined): string[] {
  return bytes?.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** UTF-8, with any other byte spelled out, as ‹E9›. As U+FFFD, two different ones would look the same. */
export function decodeSource(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(SEQUENCE, (sequence) => {
    const some = Buffer.from(sequence, "latin1");
    return isUtf8(some) ? some.toString() : some.toString("hex").toUpperCase().replace(/../g, "‹$&›");
  });
}

export function compareLines(before: string[], after: string[]): LineRun[] {
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before[head] === after[head]) head++;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [was, is] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const parts = was.length > 0 && is.length > 0 ? diffArrays(was, is, { maxEditLength: MAX_EDITS }) : undefined;
  const middle: LineRun[] = parts?.map(({ added, removed, value }) => ({
    kind: added ? "added" : removed ? "removed" : "same",
    lines: value,
  })) ?? [
    { kind: "removed", lines: was },
    { kind: "added", lines: is },
  ];
  return [
    { kind: "same", lines: before.slice(0, head) },
    ...middle,
    { kind: "same", lines: before.slice(before.length - tail) },
  ];
}

/** How many lines are added and removed. Nothing for a binary file. */
export function countChanges(
  before: Buffer | undefined,
  after: Buffer | undefined,
): { added?: number; removed?: number } {
  if ([before, after].some((bytes) => bytes && isBinary(bytes))) return {};
  const counts = { same: 0, added: 0, removed: 0 };
  for (const { kind, lines } of compareLines(byteLines(before), byteLines(after))) counts[kind] += lines.length;
  return { added: counts.added, removed: counts.removed };
}

/** The distinct lines of a file that say something, whatever their indentation. */
export function fingerprint(lines: string[]): Set<string> {
  return new Set(lines.map((line) => line.trim()).filter((line) => /[^\s\p{P}]/u.test(line)));
}

/**
 * The candidate that has most in common with `lines`, if that is at least half of the larger one, as git's renames are. With
 * `mayHaveGrown`, half of `lines` is enough.
 */
export function mostSimilar<Item>(
  lines: Set<string>,
  candidates: Iterable<[Item, Set<string>]>,
  { mayHaveGrown = false } = {},
): Item | undefined {
  let best: { item: Item; share: number } | undefined;
  for (const [item, other] of candidates) {
    let shared = 0;
    for (const line of lines) if (other.has(line)) shared++;
    const share = shared / Math.max(1, lines.size, other.size);
    const isEnough = mayHaveGrown ? shared * 2 >= lines.size : share >= 0.5;
    if (isEnough && share > (best?.share ?? 0)) best = { item, share };
  }
  return best?.item;
}
