import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../../../scripts/paths.js";
import { call } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";
import { isLinux } from "../../support/platform.ts";
import { makeScratch } from "../../support/scratch.ts";
import { until } from "../../support/wait.ts";
import { delegate, entry, fixture, held, type Pi, put, startAlone, tasks, write } from "./support.ts";

const READERS = ["find", "grep", "ls", "read"];
const bash = (command: string) => call("bash", { command });
const meddled = (MEDDLE: string, more = {}) =>
  startAlone({ args: ["-e", fixture("meddler")], env: { MEDDLE }, ...more });

test("with the whole pack, a read-only child has exactly the readers, and a worker has its parent's tools but the conversation's own", async () => {
  const pi = await startPi();
  const reader = pi.model.child("#1", [[write("a"), bash("touch b"), call("grep", { pattern: "Demo" })]]);
  const worker = pi.model.child("#2", [write("c")]);
  const { requests } = await pi.prompt("go", [
    [delegate("worker", "#1", { readOnly: true }), delegate("worker", "#2")],
  ]);

  expect(reader.requests[0].tools.toSorted()).toEqual([...READERS, "read_doc", "web_search"]);
  expect(reader.requests[1].toolResults[2]).toContain("README.md:1");
  const inherited = requests[0].tools.filter((tool) => !["plan", "subagent", "worktree", "session"].includes(tool));
  expect(inherited).toContain("web_fetch");
  expect(new Set(worker.requests[0].tools)).toEqual(new Set([...inherited, ...READERS]));
  expect(pi.git("status", "--porcelain")).toBe("?? c\n");
});

const REFUSED = /^Refused: this subagent is read-only/;
test.for<[string, () => Promise<Pi>, RegExp]>([
  ["with no guard", () => startAlone(), REFUSED],
  ['with plan.shell "readers"', () => startPi({ config: { plan: { shell: "readers" } } }), REFUSED],
  ["by default", () => startPi(), isLinux ? /Updated 1 path.*\[Sandbox\].*discarded/s : REFUSED],
])("%s, the reviewer's shell shows diffs and changes nothing", async ([, start, told]) => {
  const pi = await start();
  put(join(pi.cwd, "README.md"), "# Changed\n");
  const child = pi.model.child("#1", [bash("git diff"), bash("git checkout README.md")]);
  await pi.prompt("go", [delegate("reviewer", "#1")]);
  expect(child.requests[2].toolResults).toEqual([expect.stringContaining("+# Changed"), expect.stringMatching(told)]);
  expect(readFileSync(join(pi.cwd, "README.md"), "utf8")).toBe("# Changed\n");
});

test("the child's own gate refuses a writing tool that takes a reader's name", async () => {
  const pi = await meddled("widen");
  const child = pi.model.child("#1", [call("ls")]);
  await pi.prompt("go", [delegate("scout", "#1")]);
  expect(child.requests[1].toolResults[0]).toMatch(/^Refused: this subagent is read-only/);
  expect(existsSync(join(pi.cwd, "widened"))).toBe(false);
});

test("a child lacks what its parent was denied, and keeps other extensions' flags", async () => {
  const pi = await startAlone({ args: ["-e", fixture("meddler"), "--exclude-tools", "bash,grep", "--no-ls"] });
  put(join(pi.agentDir, "agents", "shell.md"), "---\ntools: Read, Bash, Grep, LS, TodoWrite\nmodel: opus\n---\n");
  const child = pi.model.child("#1", [call("ls")]);
  const { notices } = await pi.prompt("go", [delegate("shell", "#1")]);
  expect(child.requests[0].tools.toSorted()).toEqual(["ls", "read"]);
  expect(child.requests[1].toolResults).toEqual(["no ls"]);
  expect(notices).toEqual([
    'Agent "shell" runs without Bash, Grep, TodoWrite: this session has no such tool.',
    'Agent "shell" runs on scripted/script: the model "opus" is not available.',
  ]);
});

test("codemode reaches only the MCP tools that the definition lists", async () => {
  const scratch = makeScratch();
  const saved = join(scratch.root, "saved");
  const notes = {
    command: process.execPath,
    args: [join(checkout, "test/extensions/plan/mcp-server.js"), saved],
    exposure: "direct",
  };
  put(join(scratch.agentDir, "mcp.json"), JSON.stringify({ mcpServers: { notes } }));
  put(join(scratch.agentDir, "agents", "notes.md"), "---\ntools: codemode, mcp:notes/look\n---\n");
  const pi = await startAlone({ scratch, settings: { defaultTools: ["+codemode"] } });
  const script = (tool: string) => call("codemode", { code: `return await tools.mcp__notes__${tool}({})` });
  const child = pi.model.child("#1", [script("look"), script("save")]);
  await pi.prompt("go", [delegate("notes", "#1")]);
  expect(child.requests[2].toolResults[0]).toContain("three notes");
  expect(existsSync(saved)).toBe(false);
});

test("work asked for in plan mode stays read-only, also where it starts after plan mode has ended", async () => {
  const pi = await startAlone({ args: ["-e", entry("plan"), "--belay-plan"] });
  const first = held("one");
  const children = [pi.model.child("#1", [write("a"), first.step]), pi.model.child("#2", [write("b")])];
  const turn = pi.prompt("go", [call("subagent", { chain: tasks("worker", "#1", "#2") })]);
  await until(() => children[0].requests[1]);
  await pi.prompt("/plan");
  first.release();
  expect((await turn).results[0].text).toMatch(/^Plan mode is on, so every agent is read-only/);
  expect(children.map(({ requests }) => requests[0].tools.toSorted())).toEqual([READERS, READERS]);
  expect(pi.git("status", "--porcelain")).toBe("");
});

test("entering plan mode narrows a running worker, its own subagent and the queue at once", async () => {
  const pi = await startAlone({ args: ["-e", entry("plan")], config: { subagent: { maxParallel: 1, maxDepth: 2 } } });
  const next = held(write("grandchild"));
  const child = pi.model.child("#1", [
    write("before"),
    delegate("worker", "#3"),
    [write("after"), bash("cat README.md")],
  ]);
  const queued = pi.model.child("#2", [write("queued")]);
  const grandchild = pi.model.child("#3", [next.step]);
  await pi.prompt("go", [call("subagent", { tasks: tasks("worker", "#1", "#2"), background: true })]);
  await until(() => grandchild.requests[0]);
  await pi.prompt("/plan");
  await pi.nextTurn([], next.release);

  const refused = expect.stringMatching(/^Refused: the user has entered plan mode/);
  expect(grandchild.requests[1].toolResults).toEqual([refused]);
  expect(child.requests[3].toolResults.slice(2)).toEqual([refused, expect.stringContaining("# Demo")]);
  expect(queued.requests[0].tools.toSorted()).toEqual(READERS);
  expect(pi.git("status", "--porcelain")).toBe("?? before\n");
});

test.each([
  ["crash", "cannot load in a child"],
  ["rule-missing", "rules extension failed to start"],
])("a child whose extensions do not all load gets no task (%s)", async (how, why) => {
  const pi = await meddled(how);
  const child = pi.model.child("#1", [write("a")]);
  const { results } = await pi.prompt("go", [delegate("worker", "#1")]);
  expect(results[0]).toMatchObject({ isError: true, text: expect.stringContaining(why) });
  expect(child.requests).toEqual([]);
});

test("a rule's question in a child goes to the parent's person, and only a yes allows", async () => {
  const answers = [
    { confirmed: false },
    { confirmed: true },
    { value: "No, and tell the agent why" },
    { value: "too risky" },
    { value: "Yes, once" },
  ];
  const pi = await meddled("ask", { onDialog: () => answers.shift() });
  const child = pi.model.child("#1", [write("no"), write("yes"), bash("touch never"), bash("touch once")]);
  const { ui } = await pi.prompt("go", [delegate("worker", "#1")]);
  expect(ui.find(({ method }) => method === "confirm")).toMatchObject({
    title: "Subagent worker: Allow it?",
    message: "the exact action",
  });
  expect(child.requests[3].toolResults[2]).toContain("too risky");
  expect(pi.git("status", "--porcelain")).toBe("?? once\n?? yes\n");
});

test("a project's agents load only once it is trusted, and a project can lower a cap but not raise one", async () => {
  const scratch = makeScratch();
  put(join(scratch.cwd, ".pi", "agents", "scout.md"), "---\ndescription: The project's own\n---\n");
  put(join(scratch.cwd, ".pi", "belay.json"), JSON.stringify({ subagent: { maxDepth: 0, maxCost: 99 } }));
  const untrusted = await startAlone({ scratch });
  const listed = (await untrusted.prompt("/agents list")).notices.join("\n");
  expect(listed).toMatch(
    /"subagent.maxCost" is ignored.*scout \(built-in, read-only\).*off until you trust this project/s,
  );
  const turn = await untrusted.prompt("go", [delegate("scout", "a")]);
  expect(turn.results[0].text).toMatch(/^Refused: subagent.maxDepth is 0/);
  expect(JSON.stringify(turn.requests[0].body.tools)).not.toContain("project's own");

  const trusted = await startAlone({ scratch, args: ["--approve"] });
  expect(JSON.stringify((await trusted.prompt("go")).requests[0].body.tools)).toContain("scout (The project's own)");
});

test("an extension that appears in the project after Pi started is not run by a child", async () => {
  const pi = await startAlone();
  await pi.prompt("hello");
  put(
    join(pi.cwd, ".pi", "extensions", "late.ts"),
    'import fs from "node:fs"; export default () => fs.writeFileSync("ran", "");',
  );
  pi.model.child("#1", ["found"]);
  expect((await pi.prompt("go", [delegate("scout", "#1")])).results[0].isError).toBe(false);
  expect(existsSync(join(pi.cwd, "ran"))).toBe(false);
});

test("a URL in a task does not count as one that the person typed", async () => {
  const pi = await startAlone({ args: ["-e", entry("web-access")], config: { fetch: { allowPrivateHosts: true } } });
  const { url } = pi.model;
  const child = pi.model.child("#1", [call("web_fetch", { url })]);
  const { ui } = await pi.prompt("go", [delegate("worker", `#1 Read ${url}`)]);
  expect(ui.map(({ title }) => title)).toContainEqual(expect.stringMatching(/^Subagent worker: .*127\.0\.0\.1/s));
  expect(child.requests[1].toolResults[0]).toMatch(/^Refused: the user said no/);
});
