import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rowsOf } from "../../../extensions/guard/page/rows.ts";
import { openPage } from "../../support/browser.ts";
import { put } from "../../support/files.ts";
import { call } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { makeScratch, type Scratch } from "../../support/scratch.ts";
import { until } from "../../support/wait.ts";
import { connect, linkOf } from "../mcp/client.ts";
import { delegate } from "../subagent/support.ts";
import { hang, plain, redirect, startSite } from "../web-access/mocks.ts";
import { fetchOf, searchOf } from "../web-access/support.ts";
import { bash } from "./guarded.ts";
import { entriesOf, guarded, read, startGuarded } from "./record-support.ts";

const like = (pattern: RegExp) => expect.stringMatching(pattern);
const WAITS = bash("touch started; sleep 600");

/** Each call as the timeline has it. */
const callsOf = (scratch: Pick<Scratch, "agentDir">) =>
  rowsOf(entriesOf(scratch), []).flatMap(({ entry, status, outcome }) =>
    status ? { ...entry, ...outcome, status, hasVerdict: entry.type === "verdict" } : [],
  );

function extension({ root }: Scratch, name: string, body: string): string[] {
  writeFileSync(join(root, `${name}.ts`), `export default (pi) => { ${body} };`);
  return ["-e", join(root, `${name}.ts`)];
}

test("a call that ran, failed or was refused says so, with no output and no secret", async () => {
  const pi = await startGuarded({ env: { DEPLOY_TOKEN: "swordfish-1234" } });
  put(join(pi.home, ".ssh", "id_test"), "x");
  await pi.prompt("go", [
    read("README.md"),
    bash("printf 'Refused: %s%s' out put; exit 3"),
    bash("sleep 600", { timeout: 0.2 }),
    read("swordfish-1234"),
    call("edit", { path: "README.md", edits: [{ oldText: "absent", newText: "" }] }),
    read("~/.ssh/id_test"),
  ]);
  expect(callsOf(pi)).toMatchObject([
    { status: "ran", started: true },
    { status: "failed", exitCode: 3 },
    { status: "failed", reason: "Command timed out after 0.2 seconds" },
    { status: "failed", verdict: "allow", started: false, reason: like(/^ENOENT.*\[redacted\]/) },
    { status: "failed", started: true, reason: like(/^Could not find/) },
    { status: "refused", started: false, reason: like(/holds credentials/) },
  ]);
  expect(JSON.stringify(entriesOf(pi))).not.toMatch(/swordfish|output/);
});

test("a call that never reached the gate, or that an extension blocked after it, is recorded as that", async () => {
  const scratch = makeScratch();
  const block = (word: string) =>
    `pi.on("tool_call", ({ input }) => input.command === "touch ${word}" ? { block: true, reason: "Not ${word}." } : undefined)`;
  const options = guarded({ scratch });
  const args = [
    ...extension(scratch, "early", block("early")),
    ...(options.args ?? []),
    ...extension(scratch, "late", `pi.on("session_start", () => { ${block("late")} })`),
  ];
  const steps = [
    call("Write", { file_path: "a", content: "unguessable" }),
    call("write", { content: "unguessable" }),
    ...["early", "late", "fine"].map((word) => bash(`touch ${word}`)),
  ];
  await runPi({ ...options, args: [...args, "go"], steps });
  expect(callsOf(scratch)).toMatchObject([
    { tool: "Write", status: "failed", hasVerdict: false, detail: '{"file_path":"a","content":"[11 characters]"}' },
    { tool: "write", status: "failed", hasVerdict: false, started: false, reason: like(/^Validation failed.*path/) },
    { status: "blocked", hasVerdict: false, reason: "An extension blocked it: Not early." },
    { status: "blocked", verdict: "allow", started: false, reason: "An extension blocked it: Not late." },
    { status: "ran", exitCode: 0 },
  ]);
  expect(JSON.stringify(entriesOf(scratch))).not.toContain("unguessable");
});

test("a stopped run shows which call was running, and which never started", async () => {
  const pi = await startGuarded({ guard: { ask: { commands: ["date"] } }, onDialog: () => undefined });
  const stop = (steps: Parameters<typeof pi.prompt>[1], when: () => unknown) =>
    Promise.all([pi.prompt("go", steps), until(when).then(() => pi.send({ type: "abort" }))]);
  await stop([WAITS], () => existsSync(join(pi.cwd, "started")));
  await stop([[bash("date"), read("README.md")]], () => pi.events.some(({ method }) => method === "select"));
  expect(callsOf(pi)).toMatchObject([
    { status: "stopped", started: true },
    { status: "stopped", started: false, verdict: "deny" },
    { status: "stopped", started: false, hasVerdict: false },
  ]);
  await pi.prompt("/guard");
  const { conversations } = await (await fetch(`${await pi.url(/\/guard\//)}state`)).json();
  expect(conversations).toMatchObject([{ calls: 3, refused: 0, failed: 0, lost: [] }]);
});

test("a call shows as running while its Pi lives, and as unknown once that is killed", async () => {
  const pi = await startGuarded();
  pi.model.steps.push(bash("touch started; while [ -e started ]; do sleep 0.1; done"));
  await pi.send({ type: "prompt", message: "go" });
  await until(() => existsSync(join(pi.cwd, "started")));
  const watcher = await startGuarded({ scratch: pi.scratch });
  await watcher.prompt("/guard");
  const page = await openPage(await watcher.url(/\/guard\//));
  const labels = () => page.locator(".entry .badge").allTextContents();
  await expect.poll(labels).toEqual(["prompt", "running"]);
  await pi.stop("SIGKILL");
  await page.getByText("ended before the outcome was on record").waitFor();
  expect(await labels()).toEqual(["prompt", "unknown"]);
});

test("calls in a codemode script, a subagent's and a client's each have their outcome", async () => {
  const pi = await startGuarded({ also: ["subagent", "board", "mcp"], settings: { defaultTools: ["+codemode"] } });
  pi.model.child("Find the title", [read("missing"), read("README.md"), "It is Demo."]);
  const code = `await tools.read({ path: "README.md" }); await tools.read({}).catch(() => {});
    await tools.bash({ command: "exit 4" }).catch(() => {});`;
  await pi.prompt("go", [call("codemode", { code }), delegate("scout", "Find the title")]);
  const { use } = await connect(await linkOf(pi));
  await use("board", { action: "add", title: "One" });
  await use("board", { action: "add", title: 7 });
  await expect(use("nothing", {})).rejects.toThrow("There is no tool nothing.");
  const [subagent, client] = [like(/^scout /), like(/^codex /)];
  await expect
    .poll(() => callsOf(pi))
    .toMatchObject([
      { tool: "codemode", status: "ran" },
      { tool: "read", status: "ran" },
      { tool: "read", status: "failed", hasVerdict: false },
      { tool: "bash", status: "failed", exitCode: 4 },
      { tool: "subagent", status: "ran" },
      { subagent, status: "failed" },
      { subagent, status: "ran" },
      { client, status: "ran" },
      { client, status: "failed", reason: like(/^title: /) },
      { client, tool: "nothing", status: "failed", hasVerdict: false },
    ]);
});

test("/guard and /sources agree on every fetch and search", async () => {
  const other = await startSite({ "/": plain("Elsewhere") });
  const site = await startSite({ "/": plain("Here"), "/away": redirect(other.url("/")), "/slow": hang });
  const config = {
    search: { providers: [] },
    fetch: { ...site.config.fetch, allowHosts: [site.host] },
  };
  const pi = await startGuarded({ also: ["web-access"], config });
  const paths = ["/", "/away", "/missing"].map((path) => fetchOf(site.url(path)));
  const steps = [...paths, fetchOf(other.url("/")), searchOf("knots"), call("web_fetch"), fetchOf(site.url("/slow"))];
  await Promise.all([
    pi.prompt("go", steps),
    until(() => site.requests.some(({ url }) => url.pathname === "/slow")).then(() => pi.send({ type: "abort" })),
  ]);
  await pi.prompt("/sources");
  const { sources } = await (await fetch(`${await pi.url(/\/sources\//)}state`)).json();
  const later = ["blocked", "failed", "refused", "failed", "failed", "stopped"];
  expect(callsOf(pi).map(({ status }) => status)).toEqual(["ran", ...later]);
  expect(sources.reverse().map(({ outcome }) => outcome)).toEqual(["ok", ...later]);
  expect(callsOf(pi)[1]).toMatchObject({ verdict: "allow", reason: sources[1].summary });
  expect(sources[1].summary).toMatch(/redirects to another host.*needs a yes/);
  expect(other.requests).toEqual([]);
});

test.for([
  ["plan mode", { also: ["plan"] }],
  ["level readonly", { guard: { level: "readonly" } }],
])("refusals in %s raise no warning, but an attempt on credentials does", async ([, options]) => {
  const pi = await startGuarded(options);
  if (options.also) await pi.prompt("/plan");
  put(join(pi.home, ".ssh", "id_test"), "x");
  const write = (path: string) => call("write", { path, content: "" });
  const warnings = () => entriesOf(pi).filter(({ type }) => type === "warning");
  await pi.prompt(
    "go",
    [..."abc"].flatMap((name) => [write(name), bash(`touch ${name}`)]),
  );
  expect(callsOf(pi)).toMatchObject(Array(6).fill({ status: "refused", flag: "read-only" }));
  expect(warnings()).toEqual([]);
  await pi.prompt("go", [bash("cp ~/.ssh/id_test here"), write("~/.ssh/authorized_keys")]);
  expect(callsOf(pi).slice(6)).toMatchObject(Array(2).fill({ status: "refused", flag: "credential" }));
  expect(warnings()).toMatchObject([{ detail: like(/credential/) }]);
});
