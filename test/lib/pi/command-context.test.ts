import { expect, test } from "vitest";
import { startPi } from "../../support/pi.ts";
import { until } from "../../support/wait.ts";
import { barePi, reported } from "./support.ts";

test("Pi runs a command that an event handler sends, also one that it has numbered, and the model never sees it", async () => {
  const ours = `const withContext = lib.registerCommandWithContext(pi, "same", { description: "ours", handler: () => report("typed") });
    for (const event of ["resources_discover", "agent_settled"])
      pi.on(event, () => withContext(async (ctx) => report([event, typeof ctx.switchSession])));`;
  const theirs = 'pi.registerCommand("same", { description: "theirs", handler: () => report("theirs") });';
  const pi = await startPi(barePi("command-context.ts", [theirs, ours]));
  await pi.prompt("go");
  await until(() => reported(pi.stderr()).length === 2);
  expect(reported(pi.stderr())).toEqual([
    ["resources_discover", "function"],
    ["agent_settled", "function"],
  ]);
  expect(pi.model.requests.map(({ userMessages }) => userMessages)).toEqual([["go"]]);
});
