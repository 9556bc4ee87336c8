import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { runPi, startPi } from "../../support/pi.ts";
import { barePi } from "./support.ts";

const body = `pi.registerCommand("move", { handler: async (dir, ctx) => {
    const copy = lib.temporaryCopy(ctx.sessionManager, dir);
    await ctx.switchSession(copy.file, { withSession: async (next) => copy.redirect(next.sessionManager) });
    copy.remove();
  } });
  pi.registerCommand("refile", { handler: async (dir, ctx) => lib.refile(ctx.sessionManager, dir, { isNew: true }) });`;
const filesOf = ({ agentDir }) => globSync(join(agentDir, "sessions/*/*"));

test("Pi takes the working directory from a copy's header, and keeps it when setSessionFile names the original", async () => {
  const pi = await startPi(barePi("session-file.ts", [body]));
  await pi.prompt("first words");
  const [file] = filesOf(pi);
  expect((await pi.prompt(`/move ${pi.home}`)).errors).toEqual([]);
  const { results, requests } = await pi.prompt("second words", [call("bash", { command: "pwd" })]);
  expect([results[0].text.trim(), requests[0].userMessages]).toEqual([pi.home, ["first words", "second words"]]);
  expect([filesOf(pi), readFileSync(file, "utf8")]).toEqual([[file], expect.stringContaining("second words")]);
});

test("Pi goes on in a file that was written for a session without one, and continues it from that file's folder", async () => {
  const pi = await startPi(barePi("session-file.ts", [body]));
  expect((await pi.prompt(`/refile ${pi.home}`)).errors).toEqual([]);
  await pi.prompt("first words");
  await pi.stop();
  const scratch = { ...pi.scratch, cwd: pi.home };
  const { requests } = await runPi({ scratch, packages: [], args: ["--continue", "second words"] });
  expect([requests[0].userMessages, filesOf(pi).length]).toEqual([["first words", "second words"], 1]);
});
