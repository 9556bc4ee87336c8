import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { barePi, reported } from "./support.ts";

const steps = [[call("stop"), call("read", { path: "README.md" })]];
const stopTool = (body) => `pi.registerTool({
  name: "stop", label: "Stop", description: "Stop", parameters: { type: "object", properties: {} },
  execute: async (id, _input, _signal, _update, ctx) => { ${body}; return { content: [], terminate: true }; },
});`;

test("Pi sends no request after an abort at turn_end, and takes the relabelled reply for a clean end", async () => {
  const body = "lib.endTurnDespiteOthers(pi); report(lib.replyWith(id, ctx).map(({ name }) => name))";
  const { requests, code, stderr } = await runPi({ ...barePi("end-turn.ts", [stopTool(body)], ["go"]), steps });
  expect([requests.length, code, stderr]).toEqual([1, 0, 'report ["stop","read"]\n']);
});

test("Pi leaves an empty reply after an abort at turn_start, and print mode reports its relabelled error", async () => {
  const body = `lib.relabelAbort(pi, { stopReason: "aborted", errorMessage: "Our reason" });
    pi.on("turn_start", (_event, ctx) => { report("next turn"); ctx.abort(); })`;
  const { requests, code, stderr } = await runPi({ ...barePi("end-turn.ts", [stopTool(body)], ["go"]), steps });
  expect([requests.length, code, reported(stderr)]).toEqual([1, 1, ["next turn"]]);
  expect(stderr).toContain("Our reason");
});
