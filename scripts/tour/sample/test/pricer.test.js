import assert from "node:assert/strict";
import { test } from "node:test";
import { createPricer } from "../src/pricer.js";

test("converts each line into the invoice's currency", async () => {
  const total = createPricer(async () => 0.9);
  const lines = [
    { cents: 1000, currency: "USD" },
    { cents: 500, currency: "EUR" },
  ];
  assert.equal(await total(lines, "EUR"), 1400);
});
