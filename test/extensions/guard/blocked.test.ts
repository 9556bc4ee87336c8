import { expect, test } from "vitest";
import { bash, startGuarded } from "./guarded.ts";
import { entriesOf } from "./record-support.ts";

test("a command whose write the sandbox refused is on record as blocked, whatever its exit code", async () => {
  const pi = await startGuarded();
  await pi.run([bash("touch ~/outside"), bash("touch ../outside; true"), bash("touch inside"), bash("false")]);
  expect(entriesOf(pi).filter(({ type }) => type === "outcome")).toMatchObject([
    { outcome: "blocked", exitCode: 1, reason: expect.stringMatching(/\w/) },
    { outcome: "blocked", exitCode: 0 },
    { outcome: "ran", exitCode: 0 },
    { outcome: "failed", exitCode: 1 },
  ]);
});
