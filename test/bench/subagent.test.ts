import { tmpdir } from "node:os";
import { expect, test } from "vitest";
import { measure, OURS } from "./subagent.bench.ts";

test("the subagent benchmark times two calls", async () => {
  const times = await measure(OURS, true, tmpdir());
  expect(times.map((ms) => ms > 0)).toEqual([true, true]);
});

test("a package that starts no subagent is not measured", async () => {
  await expect(measure({ ...OURS, source: `${OURS.source}/extensions/plan` }, false, tmpdir())).rejects.toThrow(
    "started no subagent",
  );
});
