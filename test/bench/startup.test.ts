import { expect, test } from "vitest";
import { makeScratch } from "../support/scratch.ts";
import { makeSetups, measure } from "./startup.bench.ts";

test("every setup of the start-up benchmark loads, and each adds to the prompt", async () => {
  const cache = makeScratch({ git: false }).root;
  let previous = 0;
  for (const setup of makeSetups()) {
    const { bytes } = await measure(setup, cache);
    expect(bytes, setup.name).toBeGreaterThan(previous);
    previous = bytes;
  }
});

test("a setup whose package did not load is not measured", async () => {
  const setup = { name: "empty", packages: [], tools: ["plan"] };
  await expect(measure(setup, makeScratch({ git: false }).root)).rejects.toThrow('"empty" started without plan');
});
