import { expect, onTestFinished, test, vi } from "vitest";
import { Asker } from "../../../lib/ask/asker.ts";

test("a question that waits 120 seconds is unanswered", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const select = (_title, _choices, { timeout }) => new Promise((resolve) => setTimeout(resolve, timeout));
  const replies = [];
  const asker = new Asker({ ctx: { hasUI: true, ui: { select } } }, {}, {});
  asker.ask({ title: "", detail: "", lasting: "it" }).then((reply) => replies.push(reply));
  await vi.advanceTimersByTimeAsync(119_000);
  expect(replies).toEqual([]);
  await vi.advanceTimersByTimeAsync(1000);
  expect(replies).toEqual([{ answer: "unanswered" }]);
});
