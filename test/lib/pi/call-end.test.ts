import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { barePi, reported } from "./support.ts";

test("Pi's results tell an exit code, a malformed call and an extension's block apart", async () => {
  const body = `pi.on("tool_call", ({ input }) => input.command === "no" ? { block: true, reason: "No." } : undefined);
    pi.on("tool_execution_end", (event, ctx) => report(lib.callEndOf(event, pi, ctx)))`;
  const commands = ["true", "echo Command exited with code 1; exit 2", "no"];
  const steps = [...commands.map((command) => call("bash", { command })), call("bash"), call("nothing")];
  const { stderr } = await runPi({ ...barePi("call-end.ts", [body], ["go"]), steps });
  expect(reported(stderr)).toMatchObject([
    { ran: true, exitCode: 0 },
    { ran: true, exitCode: 2, isAborted: false },
    { ran: false, error: "No.", isMalformed: false },
    { ran: false, isMalformed: true },
    { ran: false, isMalformed: true },
  ]);
});
