import { expect, test } from "vitest";
import { Outbox } from "../../../lib/review/outbox.ts";

/** An agent that each delivery makes busy. `endTurn` runs what waited for it, newest first, as timers may. */
function setUp(queue?) {
  const [delivered, told, callbacks] = [[], [], []];
  let idle = true;
  const session = { ctx: { isIdle: () => idle }, whenIdle: (work) => callbacks.push(work) };
  const deliver = ({ summary }) => {
    delivered.push(summary);
    idle = false;
  };
  const endTurn = () => {
    idle = true;
    while (idle && callbacks.length > 0) callbacks.pop()();
  };
  const outbox = new Outbox({ session, notices: { notify: (text) => told.push(text) } }, deliver, queue);
  return { outbox, delivered, told, endTurn };
}

test("an idle agent gets an item at once, and a busy one gets them in order, one for each turn", () => {
  const { outbox, delivered, told, endTurn } = setUp();
  for (const summary of ["a", "b", "c"]) outbox.send({ summary });
  expect(delivered).toEqual(["a"]);
  expect(told).toEqual(["b. The agent gets this when its turn ends.", "c. The agent gets this when its turn ends."]);
  endTurn();
  expect([delivered, outbox.waiting]).toEqual([["a", "b"], [{ summary: "c" }]]);
  endTurn();
  expect([delivered, outbox.waiting]).toEqual([["a", "b", "c"], []]);
});

test("what waits is kept in the given queue, and is not delivered once it has been taken out", () => {
  const queue = { waiting: [] };
  const { outbox, delivered, endTurn } = setUp(queue);
  for (const summary of ["a", "b"]) outbox.send({ summary });
  expect(queue.waiting).toEqual([{ summary: "b" }]);
  queue.waiting = [];
  endTurn();
  expect(delivered).toEqual(["a"]);
});
