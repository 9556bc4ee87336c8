import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, startModel } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { makeScratch } from "../../support/scratch.ts";
import { delegate, fixture, meter } from "../subagent/support.ts";
import { entriesOf, guarded, read, startGuarded } from "./record-support.ts";

const times = <Item>(amount: number, item: Item): Item[] => Array(amount).fill(item);

test("a loop of identical failing calls is stopped by default, and the next prompt goes on", async () => {
  const pi = await startGuarded({ also: ["subagent"], settings: { defaultTools: ["+codemode"] } });
  const run = async (steps: Parameters<typeof pi.prompt>[1]) => {
    const turn = await pi.prompt("go", steps);
    pi.model.steps.length = 0;
    return turn;
  };
  // The second lacks its argument, so it never reaches the gate. The third has a call beside it that works.
  for (const step of [read("missing"), call("read"), [read("README.md"), read("missing")]]) {
    const { requests, notices } = await run([read("README.md"), ...times(9, step)]);
    expect(requests).toHaveLength(1 + 5);
    expect(notices.at(-1)).toMatch(/^Stopped: the same read call failed 5 times \(guard.repeatedFailures\). To go on/);
  }
  const script = await run([call("codemode", { code: 'for (;;) try { await tools.read({ path: "no" }) } catch {}' })]);
  expect([script.requests.length, script.notices[0]]).toEqual([1, expect.stringContaining("failed 5 times")]);

  pi.model.child("subtask", times(9, read("missing")));
  const { results } = await run([delegate("scout", "subtask")]);
  expect(results[0].text).toContain("Stopped: the same read call failed 5 times");

  const mending = [1, 2, 3, 4, 5, 6].flatMap((n) => [read("missing"), call("write", { path: "a", content: `${n}` })]);
  expect((await run(mending)).requests).toHaveLength(13);
  expect(entriesOf(pi).filter(({ type }) => type === "stop")).toHaveLength(5);
  expect(existsSync(join(pi.agentDir, "belay", "state.db"))).toBe(false);
});

test("actions are counted across subagents, processes and repositories, and /guard continue goes on", async () => {
  const guard = { actionsPerHour: 4 };
  const pi = await startGuarded({ guard, also: ["subagent"] });
  pi.model.child("subtask", times(2, read("README.md")));
  const write = (path: string) => call("write", { path, content: "x" });
  const turn = await pi.prompt("go", [delegate("scout", "subtask"), [write("fourth"), write("fifth")]]);
  expect(["fourth", "fifth"].map((name) => existsSync(join(pi.cwd, name)))).toEqual([true, false]);
  expect(turn.requests).toHaveLength(2);
  expect(turn.notices.at(-1)).toMatch(
    /ceiling of 4 actions in the last hour is reached. To go on, run \/guard continue/,
  );

  const scratch = { ...pi.scratch, cwd: makeScratch().cwd };
  const other = await runPi({ ...guarded({ guard, scratch, model: pi.model, args: ["go"] }), steps: [write("sixth")] });
  expect([other.code, other.requests.length, existsSync(join(scratch.cwd, "sixth"))]).toEqual([1, 1, false]);
  expect(other.stderr).toContain("Stopped: the ceiling of 4 actions");

  expect((await pi.prompt("/guard usage")).notices[0]).toContain("4 actions in the last hour, of 4 actions");
  expect((await pi.prompt("/guard continue")).notices[0]).toContain("counts from zero again");
  expect((await pi.prompt("go on", [write("fifth")])).results[0].isError).toBe(false);
  expect((await pi.prompt("/guard continue")).notices[0]).toContain("No ceiling has been reached");
});

test("a subagent's cost counts once, and at the day's ceiling no request is sent, with or without tools", async () => {
  const model = await startModel();
  const { url } = await meter(model);
  // Each reply costs $1.
  const args = ["-e", fixture("provider"), "--model", "metered/large"];
  const options = { guard: { costPerDay: 6 }, model, args, env: { METERED_URL: url } };
  const pi = await startGuarded({ ...options, also: ["subagent"] });
  await pi.prompt("hello");
  model.child("subtask", [read("README.md"), "found"]);
  await pi.prompt("go", [delegate("scout", "subtask")]);
  expect((await pi.prompt("/guard usage")).notices[0]).toContain("$5.00 today, of $6.00");

  const turn = await pi.prompt("more", [read("README.md")]);
  expect([turn.requests.length, turn.notices.at(-1)]).toEqual([1, expect.stringContaining("$6.00 today is reached")]);
  await pi.stop();

  const resumed = await startGuarded({ ...options, scratch: pi.scratch, args: [...args, "--continue"] });
  expect((await resumed.prompt("hello")).requests).toHaveLength(0);
  expect((await resumed.prompt("/guard continue")).notices[0]).toContain("after $6.00 today");
  expect((await resumed.prompt("hello")).requests).toHaveLength(1);
});

test("a broken settings file stops runs only if it names a ceiling", async () => {
  const pi = await startGuarded({ config: '{ "guard": { "level": "full", } }' });
  expect((await pi.prompt("go", [read("README.md")])).results[0].isError).toBe(false);
  writeFileSync(join(pi.agentDir, "belay.json"), '{ "guard": { "costPerDay": 20, } }');
  const { requests, notices } = await pi.prompt("go");
  expect([requests.length, notices.at(-1)]).toEqual([0, expect.stringContaining("is 0 or cannot be read")]);
});
