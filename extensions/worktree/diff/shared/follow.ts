import { diffArrays } from "diff";
import type { FileDiff } from "../../../../lib/changes/view.ts";
import { textOf } from "../../../../lib/markdown/html.ts";
import type { Span } from "../../../../lib/review/view.ts";
import type { Side } from "../view.ts";

/** This runs on Pi's thread. Past this many changed lines, only a passage that is found whole is followed. */
const MAX_EDITS = 1500;

/** The lines of one side that a diff shows, each with its number. A very long file has gaps. */
export type NumberedLines = [number: number, text: string][];

export function sideOf(diff: FileDiff, side: Side): NumberedLines {
  const lines = diff.kind === "text" ? diff.hunks.flat() : [];
  return lines.flatMap((line): NumberedLines => (line[side] ? [[line[side], textOf(line.html)]] : []));
}

export interface Followed extends Span {
  /** The lines there are not the ones that were commented on, but what took their place, or have others among them. */
  changed: boolean;
}

/** Returns the function that tells where lines of `then` are in `now`, if anywhere. Spans count in line numbers. */
export function follower(then: NumberedLines, now: NumberedLines): (span: Span) => Followed | undefined {
  // Indenting a line does not make it another.
  const [was, is] = [then, now].map((text) => text.map(([, line]) => line.trim())) as [string[], string[]];
  const kept = new Map<number, number>();
  const replaced = new Map<number, [number, number]>();
  let [inThen, inNow] = [0, 0];
  const parts = diffArrays(was, is, { maxEditLength: MAX_EDITS }) ?? [];
  for (const [at, { added, removed, count }] of parts.entries()) {
    const instead = removed && parts[at + 1]?.added ? (parts[at + 1]?.count ?? 0) : 0;
    for (let line = 0; line < count && !added; line++) {
      if (!removed) kept.set(inThen + line, inNow + line);
      else if (instead === count) replaced.set(inThen + line, [inNow + line, inNow + line]);
      else if (instead > 0) replaced.set(inThen + line, [inNow, inNow + instead - 1]);
    }
    if (!added) inThen += count;
    if (!removed) inNow += count;
  }

  const numbered = (places: number[], changed: boolean): Followed => ({
    start: now[places[0] ?? 0]?.[0] ?? 0,
    end: now[places.at(-1) ?? 0]?.[0] ?? 0,
    changed,
  });
  return ({ start, end }) => {
    const own = then.flatMap(([number], at) => (number >= start && number <= end ? at : []));
    if (own.length === 0) return undefined;
    const passage = own.map((at) => was[at] ?? "");
    if (own.every((at) => kept.has(at))) {
      const found = numbered(
        own.flatMap((at) => kept.get(at) ?? []),
        false,
      );
      const length = (then[own.at(-1) ?? 0]?.[0] ?? 0) - (then[own[0] ?? 0]?.[0] ?? 0);
      if (found.end - found.start === length) return found;
      // Lines have come in between, unless the comparison only took a twin for the first line or the last.
      const whole = startsOf(passage, is)
        .map((at) => numbered([at, at + own.length - 1], false))
        .find((each) => each.end - each.start === length && (each.start === found.start || each.end === found.end));
      return whole ?? { ...found, changed: true };
    }
    const [moved, again] = startsOf(passage, is);
    const isUnique = again === undefined && startsOf(passage, was).length === 1 && /\w/.test(passage.join(""));
    if (moved !== undefined && isUnique) return numbered([moved, moved + own.length - 1], false);
    const places = own.flatMap((at) => kept.get(at) ?? replaced.get(at) ?? []).sort((one, other) => one - other);
    return places.length > 0 ? numbered(places, true) : undefined;
  };
}

function startsOf(passage: string[], lines: string[]): number[] {
  return lines.flatMap((_, start) => (passage.every((line, at) => lines[start + at] === line) ? start : []));
}
