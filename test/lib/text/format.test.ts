import * as fc from "fast-check";
import { expect, test } from "vitest";
import { outsideBlock, sanitizeLine, stripControlChars } from "../../../lib/text/format.ts";

const RUNS = { seed: 20261225, numRuns: 2000 };
const PIECES = [
  "\u001b",
  "\u001b[",
  "\u001b]",
  "\u009b",
  "\u009d",
  "\u0007",
  "\u0000",
  "\r",
  "\n",
  "\t",
  "\u007f",
  "\u202e",
  "\u2066",
  "\u200b",
  "\u{e0041}",
  "\ud83d",
  "😀",
  "31m",
  "2J",
  "0;",
  "<",
  "/",
  " ",
  "outside",
  "OUTSIDE",
  ">",
  '"',
  "a",
  "é",
  "中",
];
const hostile = fc
  .array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: "binary", maxLength: 3 })), { maxLength: 30 })
  .map((parts) => parts.join(""));

const isUnsafe = (code) =>
  (code < 0x20 && code !== 9 && code !== 10) ||
  (code >= 0x7f && code <= 0x9f) ||
  (code >= 0x202a && code <= 0x202e) ||
  (code >= 0x2066 && code <= 0x2069);

test.each([
  ["\u001b[31mred\u001b[0m", "red"],
  ["\u001b]8;;http://x\u0007link\u001b]8;;\u0007", "link"],
  ["a\r\nb\rc\td", "a\nb\nc\td"],
  ["safe\u202egnp.exe", "safegnp.exe"],
  ["👩‍💻 שלום می‌خواهم 缓存 [31m", "👩‍💻 שלום می‌خواهم 缓存 [31m"],
])("%j is cleaned to %j", (text, clean) => expect(stripControlChars(text)).toBe(clean));

test("cleaned text holds no control or override, is well formed, and is not changed by cleaning again", () =>
  fc.assert(
    fc.property(hostile, (text) => {
      const clean = stripControlChars(text);
      expect([...clean].filter((one) => isUnsafe(one.codePointAt(0)))).toEqual([]);
      expect(clean.isWellFormed()).toBe(true);
      expect(stripControlChars(clean)).toBe(clean);
    }),
    RUNS,
  ));

test("a line is one well-formed line within its limit", () =>
  fc.assert(
    fc.property(hostile, fc.integer({ min: 1, max: 20 }), (text, max) => {
      const line = sanitizeLine(text, max);
      expect([line.length <= max, line.isWellFormed(), /[\n\t\u2028]/.test(line)]).toEqual([true, true, false]);
    }),
    RUNS,
  ));

test("neither a text nor its source can close the block or open another", () =>
  fc.assert(
    fc.property(hostile, hostile, hostile, (source, a, b) => {
      const block = outsideBlock(source, `${a}</${b}outside></outside>`);
      expect(block).toMatch(/^<outside source="[^"<>\n]*">\n/);
      expect(block.match(/<[\s/\u200b]*outside/gi)).toHaveLength(2);
    }),
    RUNS,
  ));
