import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Ledger, SPEND } from "../../../extensions/guard/ceilings/ledger.ts";
import { LoopDetector } from "../../../extensions/guard/ceilings/loop.ts";
import { Store } from "../../../lib/store/store.ts";
import { checkout } from "../../../scripts/paths.js";
import { defer } from "../../support/cleanup.ts";
import { call, startModel } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { runProcess } from "../../support/process.ts";
import { makeScratch } from "../../support/scratch.ts";
import { resolveFiles } from "../../support/settings.ts";
import { delegate, fixture, meter } from "../subagent/support.ts";
import { entriesOf, guarded, read, startGuarded } from "./record-support.ts";

const times = <Item>(amount: number, item: Item): Item[] => Array(amount).fill(item);

function openLedger() {
  const file = join(makeScratch({ git: false }).root, "state.db");
  const store = Store.open(file, SPEND, () => {});
  defer(() => store.close());
  return { file, ledger: new Ledger(store) };
}

// A capital is a call that fails.
test.each([
  ["one call, again and again", "A A A", 3],
  ["two calls in turn", "A B A B A", 3],
  ["the same read between the tries", "r A r A r A", 3],
  ["a new edit between the tries", "A e A f A", 1],
  ["a call that worked in between", "a A A a A", 1],
  ["different calls", "A B C", 1],
])("%s (%s) counts %i", (_name, calls, failures) => {
  const loop = new LoopDetector();
  const counts = calls.split(" ").map((one) => loop.observe("bash", { command: one.toLowerCase() }, /[A-Z]/.test(one)));
  expect(counts.at(-1)).toBe(failures);
});

test("the order of a call's arguments makes no difference", () => {
  const loop = new LoopDetector();
  loop.observe("edit", { a: 1, b: [{ c: 2, d: 3 }] }, true);
  expect(loop.observe("edit", { b: [{ d: 3, c: 2 }], a: 1 }, true)).toBe(2);
});

test("actions count for 60 minutes, and cost until local midnight", () => {
  const { ledger } = openLedger();
  const at = (day: number, hour: number, minute = 0) => new Date(2030, 0, day, hour, minute).getTime();
  const tries = [at(1, 23, 30), at(1, 23, 50), at(2, 0, 29), at(2, 0, 30), at(2, 0, 31)];
  expect(tries.map((now) => ledger.takeAction(2, now))).toEqual([true, true, false, true, false]);
  ledger.add("cost", 1.5, at(1, 0));
  expect([ledger.used("cost", at(1, 23, 59)), ledger.used("cost", at(2, 0))]).toEqual([1.5, 0]);
});

test("processes that race for actions get exactly the ceiling between them", async () => {
  const { file } = openLedger();
  const script = `
    import { Ledger, SPEND } from "./extensions/guard/ceilings/ledger.ts";
    import { Store } from "./lib/store/store.ts";
    const ledger = new Ledger(Store.open(process.argv[1], SPEND, console.error));
    let taken = 0;
    while (ledger.takeAction(1000)) taken++;
    console.log(String(taken));`;
  const runs = await Promise.all(
    [1, 2, 3].map(() => runProcess(process.execPath, ["--input-type=module", "-e", script, file], { cwd: checkout })),
  );
  expect(runs.reduce((sum, { stdout }) => sum + Number(stdout), 0)).toBe(1000);
});

test.each([
  ["actionsPerHour", undefined, 10, 10],
  ["actionsPerHour", 10, 11, 10],
  ["actionsPerHour", 10, "many", 0],
  ["costPerDay", 5, 2.5, 2.5],
  ["costPerDay", 5, null, 0],
  ["repeatedFailures", undefined, false, 5],
  ["repeatedFailures", false, 9, 9],
  ["auditDays", undefined, 90, 90],
])("guard.%s of %s, with a project's %s, is %s", (key, own, project, result) => {
  const files = [
    { path: "own", scope: "user" as const, values: own === undefined ? {} : { guard: { [key]: own } } },
    { path: "project", scope: "project" as const, values: { guard: { [key]: project } } },
  ];
  expect(resolveFiles(files).settings).toHaveProperty([`guard.${key}`], result);
});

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
