import { spawnSync } from "node:child_process";
import { globSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../../../scripts/paths.js";
import { call } from "../../support/model.ts";
import { runPi, startPi } from "../../support/pi.ts";
import { isLinux, onLinux } from "../../support/platform.ts";
import { makeScratch } from "../../support/scratch.ts";
import { until } from "../../support/wait.ts";

/** Options that load the pack and one more extension for each definition. */
function withExtensions(...definitions) {
  const scratch = makeScratch();
  const args = definitions.flatMap((definition, index) => {
    const file = join(scratch.root, `extra${index}.ts`);
    writeFileSync(
      file,
      `import { defineExtension } from ${JSON.stringify(join(checkout, "lib/hub/define.ts"))};\nexport default defineExtension({ name: "extra${index}", ${definition} });`,
    );
    return ["-e", file];
  });
  return { scratch, args };
}

const rule = (body) =>
  `start({ gate }) { let known = false; gate.addPolicy(async () => ({ rule(action) { ${body} } })); }`;
const asks = (title) =>
  rule(
    `return known ? undefined : { kind: "ask", question: { title: "${title}", detail: "d" }, instead: "Set x.", onYes: () => (known = true) };`,
  );
const read = () => call("read", { path: "README.md" });

test("an extension that fails becomes a notification, and the others work", async () => {
  const pi = await startPi(
    withExtensions(
      'load() { throw new Error("at load"); }',
      'start() { throw new Error("at start"); }',
      'start(e) { e.command("boom", { description: "b", usage: {}, run: () => Promise.reject(new Error("in a command")) }); }',
    ),
  );
  await pi.prompt("/boom");
  expect(pi.notices()).toEqual([
    expect.stringMatching(/extra0.*at load/),
    expect.stringMatching(/extra1.*at start/),
    "in a command",
  ]);
  expect((await pi.prompt("/plan")).handled).toBe(true);
});

test("entries share one hub, and so one status line", async () => {
  const pi = await startPi(withExtensions('start({ notices }) { notices.setStatus("x", "first"); }'));
  expect((await pi.prompt("/plan")).ui.findLast(({ method }) => method === "setStatus").statusText).toBe(
    "first · plan mode (read-only)",
  );
});

test.each([
  ["a rule that throws denies", [rule('throw new Error("broken");')], /^Refused: .*broken/],
  [
    "a deny beats an allow and a question",
    [rule('return { kind: "allow" };'), asks("Q"), rule('return { kind: "deny", reason: "never" };')],
    /^Refused: never/,
  ],
  ["a dismissed question is a no", [asks("Q")], /^Refused: the user said no \("Q"\)\. Set x\./],
])("%s", async (_name, rules, refusal) => {
  const pi = await startPi(withExtensions(...rules));
  expect((await pi.prompt("go", [read()])).results[0].text).toMatch(refusal);
});

test("each rule's question needs its own yes, and a remembered one is not asked again", async () => {
  const asked = [];
  const pi = await startPi({
    ...withExtensions(asks("A"), asks("B")),
    onDialog: ({ title }) => ({ confirmed: asked.push(title) !== 2 }),
  });
  const { results } = await pi.prompt("go", [read(), [read(), read()]]);
  expect(asked).toEqual(["A", "B", "B"]);
  expect(results.map(({ isError }) => isError)).toEqual([true, false, false]);
});

test("a question that nobody can answer is a no", async () => {
  const { scratch, args } = withExtensions(asks("Q"));
  const { requests } = await runPi({ scratch, args: [...args, "go"], steps: [read()] });
  expect(requests[1].toolResults[0]).toMatch(/^Refused: there is nobody to ask/);
});

onLinux(
  "while unused, the pack holds no listener, child or database, and has stored nothing but where it is",
  async () => {
    const holdings = async (options, steps) => {
      const pi = await startPi(options);
      await pi.prompt("go", steps);
      const proc = `/proc/${pi.child.pid}`;
      const files = readdirSync(`${proc}/fd`).map((fd) => readlinkSync(`${proc}/fd/${fd}`, "utf8"));
      const sockets = new Set(files.map((file) => file.match(/^socket:\[(\d+)\]/)?.[1]));
      const listening = readFileSync(`${proc}/net/tcp`, "utf8")
        .split("\n")
        .map((line) => line.trim().split(/\s+/))
        .filter((row) => row[3] === "0A" && sockets.has(row[9]));
      const children = readFileSync(`${proc}/task/${pi.child.pid}/children`, "utf8");
      return {
        listening,
        children,
        databases: files.filter((file) => file.includes(".db")),
        stored: globSync("**/*.*", {
          cwd: pi.agentDir,
          exclude: ["sessions/**", "belay/{projects,*/sessions}/*.json"],
        }).sort(),
      };
    };
    const bare = await holdings({ packages: [] }, [read()]);
    expect(await holdings({}, ["Hello."])).toEqual(bare);
    // Any tool call uses the guard, which records it.
    expect(await holdings({ config: { disabled: ["guard"] } }, [read()])).toEqual(bare);
  },
);

test("a rule runs once for a call, and a yes to a call that was ahead in the queue covers it", async () => {
  const counting = `start({ gate, notices }) { let known = false; gate.addPolicy(async () => ({
    prepare: async () => void notices.notify("prepared"),
    rule() {
      notices.notify("judged");
      return { kind: "ask", question: { title: "Q", detail: "d" }, instead: "", isGranted: () => known, onYes: () => (known = true) };
    } })); }`;
  const asked = [];
  const pi = await startPi({
    ...withExtensions(counting),
    onDialog: ({ title }) => ({ confirmed: asked.push(title) > 0 }),
  });
  expect(await pi.say("/guard why ls")).toMatch(/^judged\nAsks: Q\n/);
  const { results, notices } = await pi.prompt("go", [[read(), read()]]);
  expect([asked, results.map(({ isError }) => isError)]).toEqual([["Q"], [false, false]]);
  expect(notices).toEqual(["prepared", "judged", "prepared", "judged"]);
});

test("/guard why gives the verdict of every rule in force", async () => {
  const pi = await startPi();
  expect(await pi.say("/guard why touch a")).toMatch(/^Allowed.* in the sandbox/);
  await pi.say("/plan");
  if (isLinux) expect(await pi.say("/guard why touch a")).toMatch(/^Allowed.* what it writes is discarded\.$/);
  await pi.say("/belay settings plan.shell readers");
  expect(await pi.say("/guard why touch a")).toBe((await pi.use("bash", { command: "touch a" })).text);
  expect(await pi.say("/guard why ls")).toMatch(/^Allowed.* in the read-only sandbox\.$/);
});

onLinux.each([
  ["starts the sandbox, which the first command then uses", {}, true],
  ["starts nothing where the sandbox is off", { guard: { sandbox: "off" } }, false],
])("a first call that only reads %s", async (_name, config, hasSandbox) => {
  const pi = await startPi({ config });
  const children = () =>
    spawnSync("pgrep", ["-P", String(pi.child.pid), "-f", "relay-process"], { encoding: "utf8" }).stdout;
  await pi.prompt("go", [read()]);
  if (hasSandbox) await until(children, "the sandbox");
  const early = children();
  expect((await pi.use("bash", { command: "cat README.md" })).text).toBe("# Demo\n");
  expect([early !== "", children()]).toEqual([hasSandbox, early]);
  if (!hasSandbox) expect(readFileSync(`/proc/${pi.child.pid}/task/${pi.child.pid}/children`, "utf8")).toBe("");
});
