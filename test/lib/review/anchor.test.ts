import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Passages } from "../../../lib/review/text/anchor.ts";

const RUNS = { seed: 20261225, numRuns: 1000 };

/** `before` marks the commented text in brackets. Returns `after` with the followed span marked the same way. */
function follow(before, after) {
  const span = { start: before.indexOf("["), end: before.indexOf("]") - 1 };
  const found = new Passages(before.replace(/[[\]]/g, "")).follow(span, new Passages(after));
  return found
    ? `${after.slice(0, found.start)}[${after.slice(found.start, found.end)}]${after.slice(found.end)}`
    : "outdated";
}

test.each([
  ["text comes before it", "Keep [the cache] small.", "First this. Keep [the cache] small."],
  ["its paragraph is wrapped anew", "Keep [the cache small] and warm.", "Keep [the\n  cache small] and\nwarm."],
  [
    "its sentence moves",
    "Alpha goes first. [Never block the request path.] Omega.",
    "[Never block the request path.] Then other things.",
  ],
  [
    "its short list item moves",
    "First thing\n[Second thing]\nThird one\n",
    "Third one\nNew\nFirst step\n[Second thing]\nLast\n",
  ],
  ["it is part of a short line that moves", "Alpha\nRun [it]\nOmega\n", "Begin\nOmega\nRun it twice\nRun [it]\nZ\n"],
  [
    "its words appear elsewhere too",
    "Reads use the [cache] before the database.",
    "A cache is new. Reads use the [cache] before the database. The cache is small.",
  ],
  [
    "the words after it change",
    "Every lookup goes through the [cache] today.",
    "Every lookup goes through the [cache], always.",
  ],
  [
    "it is the second of two twins",
    "Part one: run tests. Part two: [run tests].",
    "Intro. Part one: run tests. Part two: [run tests].",
  ],
])("a thread stays on its text when %s", (_when, before, after) => {
  expect(follow(before, after.replace(/[[\]]/g, ""))).toBe(after);
});

test.each([
  ["its text is reworded", "Entries live [for five minutes].", "Entries live for one minute."],
  [
    "only an unrelated use of its word remains",
    "Reads use the [cache] before the database.",
    "Do not cache passwords anywhere at all.",
  ],
  [
    "one of two like short lines remains",
    "The first part\nTest\nThe second part\n[Test]\nEnd",
    "The first part\nTest\nOther",
  ],
  [
    "its twin remains and it does not",
    "Step one is here. Run the whole test suite. Step two is next. [Run the whole test suite.] End.",
    "Step one is here. Run the whole test suite. End.",
  ],
])("a thread is outdated when %s", (_when, before, after) => expect(follow(before, after)).toBe("outdated"));

test("a quote is found nearest to where it was selected", () => {
  const passages = new Passages("run it, run it, run it");
  expect([0, 9, 99].map((near) => passages.find("run  it", near).start)).toEqual([0, 8, 16]);
  expect([passages.find("walk"), passages.find(" ")]).toEqual([undefined, undefined]);
});

// A small vocabulary, so that quotes repeat all over the text. Each paragraph is told apart by its first and last word.
const words = fc.array(fc.constantFrom("the", "cache", "test", "run", "缓存", "😀", "a", "lookup"), {
  minLength: 8,
  maxLength: 16,
});
const scene = fc.record({
  bodies: fc.array(words, { minLength: 2, maxLength: 12 }),
  added: fc.array(fc.tuple(fc.nat(), words), { maxLength: 5 }),
  removed: fc.array(fc.nat(), { maxLength: 4 }),
  pick: fc.tuple(fc.nat(), fc.nat(9), fc.integer({ min: 1, max: 4 })),
  gap: fc.constantFrom(" ", "\n", "  \n "),
});

test("whatever is added, removed or re-wrapped around it, a thread stays on the very same words", () =>
  fc.assert(
    fc.property(scene, ({ bodies, added, removed, pick: [which, from, length], gap }) => {
      const paragraph = (body, id) => [`(part${id}`, ...body, `${id}end)`];
      const paragraphs = bodies.map(paragraph);
      const target = paragraphs[which % paragraphs.length];
      const to = Math.min(from + length, target.length) - 1;
      target[from] = `[${target[from]}`;
      target[to] = `${target[to]}]`;
      const revised = paragraphs.filter(
        (one, index) => one === target || !removed.some((at) => at % paragraphs.length === index),
      );
      for (const [index, [at, body]] of added.entries())
        revised.splice(at % (revised.length + 1), 0, paragraph(body, `n${index}`));
      const join = (list, space) => list.map((one) => one.join(space)).join("\n");
      const after = join(revised, gap);
      expect(follow(join(paragraphs, " "), after.replace(/[[\]]/g, ""))).toBe(after);
    }),
    RUNS,
  ));

test("between any two texts, a thread is outdated or on its own words, never on others", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", " ", "\n"), maxLength: 60 });
  return fc.assert(
    fc.property(text, text, fc.nat(60), fc.nat(8), (before, after, start, length) => {
      const found = new Passages(before).follow({ start, end: start + length }, new Passages(after));
      const dense = (one) => one.replace(/\s/g, "");
      if (found) expect(dense(after.slice(found.start, found.end))).toBe(dense(before.slice(start, start + length)));
    }),
    RUNS,
  );
});
