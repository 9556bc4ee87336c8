import { expect, test } from "vitest";
import { checkout } from "../../scripts/paths.js";
import { makeScratch } from "../support/scratch.ts";
import { measure } from "./startup.bench.ts";

test("the pack keeps its budget for the prompt and the tools", async () => {
  const cache = makeScratch({ git: false }).root;
  const bare = await measure({ name: "bare Pi", packages: [], tools: ["read"] }, cache);
  const pack = await measure({ name: "pi-belay", packages: [checkout], tools: ["plan"] }, cache);
  expect(pack.prompt / bare.prompt).toSatisfy((ratio) => ratio > 1 && ratio <= 2.1);
});

test("a setup whose package did not load is not measured", async () => {
  const setup = { name: "empty", packages: [], tools: ["plan"] };
  await expect(measure(setup, makeScratch({ git: false }).root)).rejects.toThrow('"empty" started without plan');
});
