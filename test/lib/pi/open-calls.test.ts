import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { barePi, reported } from "./support.ts";

test("calls that share an id each get their own end, in whatever order they finish", async () => {
  const body = `const open = new lib.OpenCalls(pi, (call, input) => call.command === input.command);
    pi.on("message_end", ({ message }) => {
      if (message.role === "assistant") for (const part of message.content) if (part.type === "toolCall") part.id = "same";
    });
    pi.on("tool_execution_start", ({ toolCallId: id, toolName: tool, args }) => open.add({ id, tool, ...args }));
    pi.on("tool_execution_end", (event) => {
      report([event.toolCallId, open.end(event).name, event.isError]);
      if (event.durationMs !== undefined) return pi.exec("touch", ["ended"]);
    })`;
  const steps = [
    [
      call("bash", { name: "slow", command: "until [ -e ended ]; do sleep 0.05; done" }),
      call("bash", { name: "malformed" }),
      call("bash", { name: "quick", command: "false" }),
    ],
  ];
  const { stderr } = await runPi({ ...barePi("open-calls.ts", [body], ["go"]), steps });
  expect(reported(stderr)).toEqual([
    ["same", "malformed", true],
    ["same", "quick", true],
    ["same", "slow", false],
  ]);
});
