import { diffArrays } from "diff";

/** Scripts that put no spaces between words, so each of their characters counts as one. */
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
const WORD = new RegExp(String.raw`${UNSPACED}\p{M}*|(?:(?!${UNSPACED})[\p{L}\p{M}\p{N}_])+|\s+|.`, "gsu");

export interface LinePart {
  text: string;
  changed: boolean;
}

/** Wherever removed lines are followed by added ones, pairs the first with the first, and so on. */
export function replacedLines<Line extends { kind: "same" | "added" | "removed" }>(lines: Line[]): [Line, Line][] {
  const pairs: [Line, Line][] = [];
  let removed: Line[] = [];
  let added = 0;
  for (const line of lines) {
    if (line.kind === "same" || (line.kind === "removed" && added > 0)) [removed, added] = [[], 0];
    if (line.kind === "removed") removed.push(line);
    const before = line.kind === "added" ? removed[added++] : undefined;
    if (before) pairs.push([before, line]);
  }
  return pairs;
}

/**
 * Both lines cut into changed and unchanged parts. Nothing if more than `maxEdits` words differ, which bounds the time,
 * or if the lines share fewer than `minSharedChars`, since marks on unrelated lines are only noise.
 */
export function diffWords(
  before: string,
  after: string,
  { maxEdits, minSharedChars }: { maxEdits: number; minSharedChars: number },
): { before: LinePart[]; after: LinePart[] } | undefined {
  const changes = diffArrays<string>(before.match(WORD) ?? [], after.match(WORD) ?? [], { maxEditLength: maxEdits });
  if (!changes) return undefined;
  const partsWithout = (other: "added" | "removed"): LinePart[] =>
    changes
      .filter((change) => !change[other])
      .map(({ value, added, removed }) => ({ text: value.join(""), changed: added || removed }));
  const parts = { before: partsWithout("added"), after: partsWithout("removed") };
  const shared = parts.before.reduce((sum, { text, changed }) => sum + (changed ? 0 : text.trim().length), 0);
  return shared < minSharedChars ? undefined : parts;
}
