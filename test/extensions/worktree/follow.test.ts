import * as fc from "fast-check";
import { expect, test } from "vitest";
import { follower } from "../../../extensions/worktree/diff/shared/follow.ts";

const text = (lines) => lines.map((line, at) => [at + 1, line]);
const follow = (then, now, start, end = start) => follower(text(then.split(" ")), text(now.split(" ")))({ start, end });

test.each([
  ["pushed down", "a b c", "x y a b c", [2], { start: 4, end: 4, changed: false }],
  ["indented", "a b c", "a \tb c", [2], { start: 2, end: 2, changed: false }],
  ["moved", "a b c d e", "b c d e a", [1], { start: 5, end: 5, changed: false }],
  ["rewritten", "a b c d", "a B C d", [3], { start: 3, end: 3, changed: true }],
  ["partly deleted", "a b c d", "a b d", [2, 3], { start: 2, end: 2, changed: true }],
  ["parted from the next", "a b c d", "a b x c d", [2, 3], { start: 2, end: 4, changed: true }],
  ["below a new twin", "a } b", "a } x } b", [2, 3], { start: 4, end: 5, changed: false }],
  ["deleted", "a b c", "a c", [2], undefined],
  ["deleted while its twin stays", "a x b x c", "a b x c", [2], undefined],
])("a line that is %s", (_, then, now, span, expected) => {
  expect(follow(then, now, ...span)).toEqual(expected);
});

test("whatever is inserted and deleted around it, a comment stays on its line", async () => {
  const edits = fc.array(fc.constantFrom("keep", "drop", "insert"), { minLength: 1, maxLength: 40 });
  await fc.assert(
    fc.property(edits, fc.nat(), (kinds, pick) => {
      const then = kinds.map((_, at) => `line${at}`);
      const at = pick % then.length;
      const now = then.flatMap((line, index) =>
        kinds[index] === "insert" ? ["}", line] : kinds[index] === "drop" && index !== at ? [] : line,
      );
      const number = now.indexOf(then[at]) + 1;
      expect(follow(then.join(" "), now.join(" "), at + 1)).toEqual({ start: number, end: number, changed: false });
    }),
    { seed: 5 },
  );
});
