import { expect, test } from "vitest";
import { Gate } from "../../../lib/policy/gate.ts";

/** A gate whose one rule sends `docker` to the host and all else to the sandbox. */
function startGate() {
  const handlers = {};
  const gate = new Gate({
    session: { ctx: { cwd: "/" } },
    registry: { tools: new Map() },
    offers: {},
    config: { settings: async () => ({}) },
  });
  gate.start({
    on: (event, handler) => (handlers[event] = handler),
    getAllTools: () => [{ name: "bash", sourceInfo: { path: "builtin:bash" } }],
  });
  const rule = ({ input }) => ({ kind: "allow", placement: { in: input.command === "docker" ? "host" : "sandbox" } });
  gate.addPolicy(async () => ({ rule }));
  return {
    handlers,
    pass: (toolCallId, command) => handlers.tool_call({ toolName: "bash", toolCallId, input: { command } }),
    placeOf: (id, command) => gate.take("bash", id, { command })?.verdict.placement.in,
  };
}

test("of two calls with one id, neither runs on the other's verdict", async () => {
  const { pass, placeOf } = startGate();
  for (const command of ["make", "docker"]) await pass("same", command);
  expect([placeOf("same", "other"), placeOf("same", "make"), placeOf("same", "docker")]).toEqual([
    undefined,
    "sandbox",
    "host",
  ]);
});

test("a verdict is given out once, and not after its reply", async () => {
  const { handlers, pass, placeOf } = startGate();
  for (const id of ["a", "b"]) await pass(id, "docker");
  expect([placeOf("a", "docker"), placeOf("a", "docker")]).toEqual(["host", undefined]);
  handlers.turn_start();
  expect(placeOf("b", "docker")).toBeUndefined();
});
