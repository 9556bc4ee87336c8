import type { Span } from "../view.ts";

/** How far to each side the surroundings of two passages are compared. */
const CONTEXT = 200;
/** Matching surroundings that show two passages to be the same one. */
const CONVINCING = 12;
/** A quote this long that stands once in each text needs no surroundings. */
const DISTINCTIVE = 16;
/** Occurrences looked at on each side of the expected place, which bounds the work on repetitive text. */
const NEAREST = 25;

/** Text searched without its white space, which re-wrapping a paragraph or loosening a list changes. */
export class Passages {
  readonly text: string;
  readonly #dense: string;
  /** Where each character of the dense text stands in the whole. */
  readonly #offsets: Uint32Array;
  /** Where each line starts in the dense text; null for one that stands more than once. */
  #lines: Map<string, number | null> | undefined;

  constructor(text: string) {
    this.text = text;
    this.#dense = dense(text);
    this.#offsets = new Uint32Array(this.#dense.length);
    let next = 0;
    for (const { index, 0: word } of text.matchAll(/\S+/g)) {
      for (let at = 0; at < word.length; at++) this.#offsets[next++] = index + at;
    }
  }

  /** The occurrence of `quote` that is nearest to the offset `near`. */
  find(quote: string, near = 0): Span | undefined {
    const needle = dense(quote);
    const from = this.#denseAt(near);
    const [found] = this.#occurrences(needle, from).sort((a, b) => Math.abs(a - from) - Math.abs(b - from));
    return found === undefined ? undefined : this.#span(found, needle.length);
  }

  standsOnce(passage: string): boolean {
    return this.#occurrences(dense(passage), 0).length === 1;
  }

  /** Where this text's `span` stands in `other`, or nothing when its passage was changed or removed. */
  follow(span: Span, other: Passages): Span | undefined {
    const at = this.#denseAt(span.start);
    const length = this.#denseAt(span.end) - at;
    if (length <= 0) return undefined;
    if (other.#dense === this.#dense) return other.#span(at, length);

    // Its whole lines first: where those stand unchanged, no look-alike elsewhere can draw it away.
    const lineEnd = this.text.indexOf("\n", span.end);
    const from = this.#denseAt(this.text.lastIndexOf("\n", span.start) + 1);
    const to = this.#denseAt(lineEnd < 0 ? this.text.length : lineEnd);
    const lines = this.#counterpart(from, to - from, other) ?? this.#movedLine(this.#dense.slice(from, to), other);
    const found = lines === undefined ? this.#counterpart(at, length, other) : lines + at - from;
    return found === undefined ? undefined : other.#span(found, length);
  }

  /** However short, a whole line that stands once in each text is the same line. */
  #movedLine(line: string, other: Passages): number | undefined {
    return this.#soleLine(line) === undefined ? undefined : other.#soleLine(line);
  }

  #soleLine(wanted: string): number | undefined {
    if (!this.#lines) {
      this.#lines = new Map();
      let at = 0;
      for (const line of this.text.split("\n").map(dense)) {
        this.#lines.set(line, this.#lines.has(line) ? null : at);
        at += line.length;
      }
    }
    return this.#lines.get(wanted) ?? undefined;
  }

  #counterpart(at: number, length: number, other: Passages): number | undefined {
    const match = this.#bestMatch(at, length, other);
    if (!match) return undefined;
    // If it fits another occurrence here better, it is that one's passage and ours is gone.
    const back = other.#bestMatch(match.at, length, this);
    if (back && back.score > match.score) return undefined;
    // One of several has gone, and nothing says that it was not this one.
    if (back && back.at !== at && back.rivals > match.rivals) return undefined;
    const unique = length >= DISTINCTIVE && match.rivals === 0 && back?.rivals === 0;
    return unique || match.score >= CONVINCING ? match.at : undefined;
  }

  /** The occurrence in `other` of the passage at `at` whose surroundings are most like its own. */
  #bestMatch(at: number, length: number, other: Passages): { at: number; score: number; rivals: number } | undefined {
    const expected = Math.round((at / this.#dense.length) * other.#dense.length);
    const candidates = new Set<number>();
    // With some context in the needle, the right one is found however common the words are.
    for (const [before, after] of [
      [CONTEXT, CONTEXT],
      [CONVINCING * 2, 0],
      [0, CONVINCING * 2],
      [0, 0],
    ] as const) {
      const lead = Math.min(before, at);
      const needle = this.#dense.slice(at - lead, at + length + after);
      for (const found of other.#occurrences(needle, expected)) candidates.add(found + lead);
    }
    const [best] = [...candidates]
      .map((candidate) => ({
        at: candidate,
        score:
          agreement(this.#dense, at - 1, other.#dense, candidate - 1, -1) +
          agreement(this.#dense, at + length, other.#dense, candidate + length, 1),
        rivals: candidates.size - 1,
      }))
      .sort((a, b) => b.score - a.score || Math.abs(a.at - expected) - Math.abs(b.at - expected));
    return best;
  }

  #occurrences(needle: string, around: number): number[] {
    const found: number[] = [];
    if (needle === "") return found;
    let at = this.#dense.indexOf(needle, around);
    for (; at >= 0 && found.length < NEAREST; at = this.#dense.indexOf(needle, at + 1)) found.push(at);
    at = around;
    for (let left = NEAREST; left > 0 && at > 0; left--) {
      at = this.#dense.lastIndexOf(needle, at - 1);
      if (at >= 0) found.push(at);
    }
    return found;
  }

  /** How many characters of the dense text lie before `offset`. */
  #denseAt(offset: number): number {
    let [low, high] = [0, this.#offsets.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#offsets[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #span(at: number, length: number): Span {
    return { start: this.#offsets[at] ?? 0, end: (this.#offsets[at + length - 1] ?? 0) + 1 };
  }
}

function dense(text: string): string {
  return text.replace(/\s+/g, "");
}

/** How many characters agree, walking from `a[i]` and `b[j]` by `step`. Running off both texts at once is convincing. */
function agreement(a: string, i: number, b: string, j: number, step: 1 | -1): number {
  for (let same = 0; same < CONTEXT; same++) {
    const [left, right] = [a[i + same * step], b[j + same * step]];
    if (left !== right) return same;
    if (left === undefined) return Math.min(CONTEXT, same + CONVINCING);
  }
  return CONTEXT;
}
