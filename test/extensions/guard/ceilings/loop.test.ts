import { expect, test } from "vitest";
import { LoopDetector } from "../../../../extensions/guard/ceilings/loop.ts";

// A capital is a call that fails.
test.each([
  ["one call, again and again", "A A A", 3],
  ["two calls in turn", "A B A B A", 3],
  ["the same read between the tries", "r A r A r A", 3],
  ["a new edit between the tries", "A e A f A", 1],
  ["a call that worked in between", "a A A a A", 1],
  ["different calls", "A B C", 1],
])("%s (%s) counts %i", (_name, calls, failures) => {
  const loop = new LoopDetector();
  const counts = calls.split(" ").map((one) => loop.observe("bash", { command: one.toLowerCase() }, /[A-Z]/.test(one)));
  expect(counts.at(-1)).toBe(failures);
});

test("the order of a call's arguments makes no difference", () => {
  const loop = new LoopDetector();
  loop.observe("edit", { a: 1, b: [{ c: 2, d: 3 }] }, true);
  expect(loop.observe("edit", { b: [{ d: 3, c: 2 }], a: 1 }, true)).toBe(2);
});
