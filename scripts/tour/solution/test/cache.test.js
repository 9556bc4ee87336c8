import assert from "node:assert/strict";
import { mock, test } from "node:test";
import { cached } from "../src/cache.js";

test("concurrent callers share one request", async () => {
  const load = mock.fn(async () => 0.9);
  const rateOf = cached(load);
  await Promise.all([rateOf("USD/EUR"), rateOf("USD/EUR"), rateOf("GBP/EUR")]);
  assert.equal(load.mock.callCount(), 2);
});

test("a rate expires after a minute", async () => {
  let time = 0;
  const rateOf = cached(async () => time, { now: () => time });
  await rateOf("USD/EUR");
  time = 59_999;
  assert.equal(await rateOf("USD/EUR"), 0);
  time = 60_000;
  assert.equal(await rateOf("USD/EUR"), 60_000);
});

test("a failure is not remembered", async () => {
  const load = mock.fn(async () => 0.9);
  load.mock.mockImplementationOnce(() => Promise.reject(new Error("provider down")));
  const rateOf = cached(load);
  await assert.rejects(rateOf("USD/EUR"));
  assert.equal(await rateOf("USD/EUR"), 0.9);
});
