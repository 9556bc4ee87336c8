import { expect, test } from "vitest";
import { Outbox } from "../../../lib/review/agent/outbox.ts";

/** An agent that each delivery makes busy. `endTurn` runs what waited for it. */
function setUp() {
  const [delivered, told, callbacks] = [[], [], []];
  const agent = { idle: true };
  const session = { ctx: { isIdle: () => agent.idle }, whenIdle: (work) => callbacks.push(work) };
  const outbox = new Outbox({ session, notices: { notify: (text) => told.push(text) } }, () => {});
  const delivery = (text) => () => {
    delivered.push(text);
    agent.idle = false;
  };
  const endTurn = async () => {
    agent.idle = true;
    while (agent.idle && callbacks.length > 0) await callbacks.pop()();
  };
  const send = (summary, prepare = async () => delivery(summary)) => outbox.send({ summary, prepare });
  return { agent, outbox, delivered, told, delivery, send, endTurn };
}

test("an idle agent gets an item at once, and a busy one gets them in order, one for each turn", async () => {
  const { outbox, delivered, told, send, endTurn } = setUp();
  for (const summary of ["a", "b", "c"]) await send(summary);
  expect(delivered).toEqual(["a"]);
  expect(told).toEqual(["b. The agent gets this when its turn ends.", "c. The agent gets this when its turn ends."]);
  await endTurn();
  expect(delivered).toEqual(["a", "b"]);
  await endTurn();
  expect([delivered, outbox.waiting]).toEqual([["a", "b", "c"], []]);
});

test("an item that has lapsed or fails holds up no other", async () => {
  const { agent, delivered, send, endTurn } = setUp();
  await expect(send("broken", () => Promise.reject(new Error("no")))).rejects.toThrow("no");
  agent.idle = false;
  await send("lapsed", async () => undefined);
  await send("kept");
  await endTurn();
  expect(delivered).toEqual(["kept"]);
});

test("an item is prepared again if a turn starts while it is being prepared", async () => {
  const { agent, delivered, delivery, send, endTurn } = setUp();
  let tries = 0;
  await send("a", async () => {
    agent.idle = ++tries > 1;
    return delivery(`try ${tries}`);
  });
  expect(delivered).toEqual([]);
  await endTurn();
  expect(delivered).toEqual(["try 2"]);
});
