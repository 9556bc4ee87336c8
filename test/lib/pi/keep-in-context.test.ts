import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";
import { barePi, reported } from "./support.ts";

test("Pi has a signal during a mid-run compaction and holds back a message sent then, which the next request gets once", async () => {
  const body = `let isCompacted = false;
    pi.on("session_compact", (_event, ctx) => { isCompacted = true; report(["signal", Boolean(ctx.signal)]); });
    pi.on("context", ({ messages }) => { if (isCompacted) report(["sent", messages.some(({ role }) => role === "custom")]); });
    lib.keepInContext(pi, async (run) => (run ? undefined : { customType: "note", content: "Remember", display: false }));`;
  const settings = { compaction: { keepRecentTokens: 1, reserveTokens: 124_000 } };
  const pi = await startPi({ ...barePi("keep-in-context.ts", [body]), settings });
  writeFileSync(join(pi.cwd, "big.txt"), "some words\n".repeat(1900));
  const { requests } = await pi.prompt("read it", [call("read", { path: "big.txt" })]);
  const [, after] = requests.filter(({ tools }) => tools.length > 0);
  expect(reported(pi.stderr()).slice(0, 2)).toEqual([
    ["signal", true],
    ["sent", false],
  ]);
  expect(after.userMessages.filter((text) => text === "Remember")).toHaveLength(1);
});
