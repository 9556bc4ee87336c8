import * as fc from "fast-check";
import { expect, test } from "vitest";
import { pageOf } from "../../../lib/text/paging.ts";

const next = (start: number) => `more(${start})`;
const filler = (lines: number) => "Nothing of note on this line.\n".repeat(lines);

test("a short text is one page with no note", () => {
  expect(pageOf("Short.", {}, next)).toEqual({ text: "Short.", note: "" });
  expect(pageOf("", { start: 0, find: " " }, next)).toEqual({ text: "", note: "" });
});

test("following the notes gives every character once, in pages that fit and split no character", async () => {
  const run = fc.tuple(
    fc.constantFrom("a", "word ", "line\n", "\n\n", "绳", "🧗"),
    fc.integer({ min: 1, max: 30_000 }),
  );
  const property = fc.property(fc.array(run, { minLength: 1, maxLength: 6 }), (runs) => {
    const text = runs.map(([unit, times]) => unit.repeat(times)).join("");
    let whole = "";
    for (let start: string | undefined = "0"; start; ) {
      const page = pageOf(text, { start: Number(start) }, next);
      expect(Buffer.byteLength(page.text)).toBeLessThanOrEqual(40_000);
      expect(page.text.isWellFormed()).toBe(true);
      whole += page.text;
      start = /more\((\d+)\)/.exec(page.note)?.[1];
    }
    expect(whole === text).toBe(true);
  });
  await fc.assert(property, { seed: 3, numRuns: 60 });
});

test.for([
  ["another case", "FIGURE eight", "figure Eight"],
  ["a line break", "figure\neight", "figure eight"],
  ["a line break in Chinese", "绳索\n安全", "绳索安全"],
  ["emphasis and code marks", "in **bold**, `typed` text", "in bold, typed text"],
  ["a link", "see [the guide](https://example.com/a) first", "see the guide first"],
  ["marks that it was given too", "in **bold** snake_case", "in **bold** snake_case"],
  ["curly quotes", "the café’s “rope”", `café's "rope"`],
  ["what a pattern would take for syntax", "a+b (c) [d] $1 x-y", "a+b (c) [d] $1 x-y"],
])("find jumps to a match despite %s", ([, written, find]) => {
  const page = pageOf(`${filler(3000)}${written}\n${filler(3000)}`, { find }, next);
  expect(page.text.indexOf(written)).toBeGreaterThan(0);
  expect(page.text.indexOf(written)).toBeLessThan(500);
});

test("find lists the later matches, and start reaches each", () => {
  const text = `knot one\n${filler(1000)}knot two\n${filler(1000)}`;
  const start = text.indexOf("knot two");
  expect(pageOf(text, { find: "knot" }, next).note).toContain(`Later matches, to use as start: ${start}.`);
  expect(pageOf(text, { find: "knot", start }, next).text).toContain("knot two");
  expect(() => pageOf(text, { find: "knot", start: start + 1 }, next)).toThrow("It first occurs at 0, before start.");
  expect(() => pageOf(text, { find: "hitch" }, next)).toThrow('Found no "hitch".');
});

test.for([-1, 1.5, 6, Number.NaN])("start %d is refused with the range", (start) => {
  expect(() => pageOf("Short.", { start }, next)).toThrow("start must be a whole number from 0 to 5");
});

test("a page that begins in a table repeats its header, and one in a PDF says where it is", () => {
  const rows = Array.from({ length: 5000 }, (_, index) => `| rope ${index} | 60 |`).join("\n");
  const text = `[Page 1]\n\nIntro\n\n[Page 2]\n\n| Rope | Length |\n| --- | --- |\n${rows}`;
  const page = pageOf(text, { find: "rope 4000" }, next);
  expect(page.text).toMatch(/^\| Rope \| Length \|\n\| --- \| --- \|\n\| rope 39\d\d \|/);
  expect(page.note).toContain("This begins on page 2.");
});

test.for([
  ["```js\n", "```js\n"],
  ["1. ````md\n   ```\n", "````md\n"],
  ["```js\na\n```\n", ""],
])("a page that begins after %j opens with %j", ([before, opening]) => {
  expect(pageOf(`${before}rest`, { start: before.length }, next).text).toBe(`${opening}rest`);
});
