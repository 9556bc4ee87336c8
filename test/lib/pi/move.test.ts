import { expect, test } from "vitest";
import { startPi } from "../../support/pi.ts";
import { barePi, reported } from "./support.ts";

test("Pi loads an extension again within switchSession, before session_start, and a spread context outlives its session", async () => {
  const body = `report("load");
    for (const event of ["session_shutdown", "session_start"]) pi.on(event, () => report(event));
    pi.registerCommand("switch", { handler: async (_argument, from) => {
      const { ctx } = new lib.Move(from, new Map(), () => {});
      await from.switchSession(from.sessionManager.getSessionFile(), { withSession: async () => report("withSession") });
      report([ctx.cwd, ctx.model.id, ctx.hasUI, typeof ctx.ui.notify]);
    } });`;
  const pi = await startPi(barePi("move.ts", [body]));
  await pi.prompt("first words");
  await pi.prompt("/switch");
  await pi.stop();
  expect(reported(pi.stderr()).slice(2, 7)).toEqual([
    "session_shutdown",
    "load",
    "session_start",
    "withSession",
    [pi.cwd, "script", true, "function"],
  ]);
});
