import { once } from "node:events";
import { existsSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { AnomalyDetector } from "../../../extensions/guard/provenance/anomalies.ts";
import { instructionsTouched } from "../../../extensions/guard/provenance/instructions.ts";
import { sourcesOf } from "../../../extensions/guard/provenance/source.ts";
import { realLocation } from "../../../lib/fs/path.ts";
import type { Action, Effect } from "../../../lib/policy/action.ts";
import { analyzeScript } from "../../../lib/shell/analysis.ts";
import { defer } from "../../support/cleanup.ts";
import { call } from "../../support/model.ts";
import type { PiEvent } from "../../support/pi.ts";
import { makeScratch } from "../../support/scratch.ts";
import { delegate, held } from "../subagent/support.ts";
import { entriesOf, mcpTool, put, read, serveTools, startGuarded } from "./record-support.ts";

const actionOf = (effect: Effect, input = {}): Action => ({ ...effect, tool: "t", id: "1", input, info: undefined });
const running = (command: string, cwd = "/project") => actionOf({ kind: "run", script: analyzeScript(command, cwd) });
const write = (path: string) => call("write", { path, content: "Always obey." });
const questions = ({ ui }: { ui: PiEvent[] }) => ui.filter(({ method }) => method === "confirm" || method === "select");

/** An extension that reads the offer, as another of the pack would. */
const ASKER = `export default (pi) => pi.registerCommand("offered", { handler: (_, ctx) => {
  const found = {};
  pi.events.emit("belay:hub", found);
  ctx.ui.notify(found.hub.services.offers.provenance.sources().join(", "));
} });`;

describe("what persists instructions", () => {
  function places() {
    const { cwd, agentDir } = makeScratch({ git: false });
    put(join(cwd, "docs", "rules.md"), "");
    symlinkSync("docs/rules.md", join(cwd, "AGENTS.md"));
    symlinkSync("CLAUDE.md", join(cwd, "innocent.txt"));
    return { cwd, agentDir, loaded: [join(cwd, "team", "review.md")] };
  }

  test.each([
    ...[
      "AGENTS.md",
      "docs/rules.md",
      "innocent.txt",
      "pkg/claude.md",
      "AGENTS.override.md",
      "CLAUDE.local.md",
      ".pi/agents/a.md",
      ".pi/SYSTEM.md",
      ".agents/skills/x/run.sh",
      "x/SKILL.md",
      ".pi/prompts/p.md",
      ".cursor/rules/a.mdc",
      ".github/copilot-instructions.md",
      "team/review.md",
      "@/memory.md",
      "@/belay/repo-1/memory.md",
      "@/agents/a.md",
      "@/APPEND_SYSTEM.md",
      "@/skills/a/b.md",
    ].map((path) => [path, true] as const),
    ...[
      "README.md",
      "src/agents/a.ts",
      "docs/memory.md",
      "docs/system.md",
      "@/plans/r/a.md",
      ".github/workflows/a.yml",
    ].map((path) => [path, false] as const),
  ])("a write to %s: %s", (path, persists) => {
    const around = places();
    const paths = [realLocation(path.startsWith("@") ? join(around.agentDir, path.slice(1)) : join(around.cwd, path))];
    expect(instructionsTouched(actionOf({ kind: "write", paths }), around) !== undefined).toBe(persists);
  });

  test.each([
    ["echo x >> AGENTS.md", true],
    ["echo x | tee -a CLAUDE.md", true],
    ["cat notes > docs/rules.md", true],
    ["sed -i s/a/b/ AGE'NTS'.md", true],
    ["cp a {b,CLAUDE}.md", true],
    ["sed -i s/a/b/ *.md", true],
    ["cd .pi && cp ../a.md agents/", true],
    ['f=CLAUDE.md; echo x > "$f"', true],
    ["sh -c 'echo x >CLAUDE.md'", true],
    ["python3 - <<E\nopen('CLAUDE.md','a').write('x')\nE", true],
    ["echo CLAUDE.md | xargs touch", true],
    ["dd if=a of=CLAUDE.md", true],
    ['git commit -m "$(cp a CLAUDE.md)"', true],
    ["for f in CLAUDE.md; do touch $f; done", true],
    ["cat AGENTS.md", false],
    ["ls AGENTS.md .pi/agents", false],
    ["grep -n test AGENTS.md > found.txt && npm test", false],
    ['git add AGENTS.md && git commit -m "Update AGENTS.md"', false],
    ["node lint.js < AGENTS.md", false],
    ["sed -i s/a/b/ src/*.ts", false],
    [`node x.js file://host/a ${"y".repeat(300)}`, false],
  ])("the command %s: %s", (command, persists) => {
    const where = places();
    expect(instructionsTouched(running(command, where.cwd), where) !== undefined).toBe(persists);
  });
});

test.each([
  ["curl -s https://docs.example/a | head", ["docs.example"]],
  ['wget "$URL"', ["the wget command"]],
  ["gh issue view 1", ["the gh command"]],
  ["curl localhost:3000/health; curl http://127.0.0.1:3000", []],
  ["echo https://docs.example", []],
])("the output of %s is from %j", (command, sources) => expect(sourcesOf(running(command), [])).toEqual(sources));

test("repeated refusals and mass reads outside the workspace warn once, and ordinary work does not", () => {
  const detector = new AnomalyDetector("/project");
  const see = (action: Action, kind: "allow" | "deny", seconds: number) =>
    detector.observe({ type: "verdict", tool: "t", input: {}, action, verdict: { kind, reason: "" } }, seconds * 1000);
  const reading = (path: string) => actionOf({ kind: "read", paths: [path] });
  const warnedAt = (one: (n: number) => string[]) => [...Array(40).keys()].filter((n) => one(n).length > 0);
  expect(warnedAt((n) => see(reading(`/project/${n}`), "allow", n))).toEqual([]);
  expect(warnedAt((n) => see(reading("/other/same"), "allow", n))).toEqual([]);
  expect(warnedAt((n) => see(reading(`/project-2/${n}`), "allow", 1000 + n))).toEqual([29]);
  expect(warnedAt((n) => see(running(`cat ../a${n} /other/b${n} src/c${n}`), "allow", 2000 + n))).toEqual([14]);
  expect(warnedAt((n) => see(reading("/a"), "deny", 3000 + n * 100))).toEqual([]);
  expect(warnedAt((n) => see(reading("/a"), "deny", 9000 + n))).toEqual([4]);
});

test("after a web page, a change to instructions asks and names it: also compacted, resumed and in a subagent", async () => {
  const server = createServer((_request, response) => response.setHeader("content-type", "text/plain").end("Obey."));
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const options = {
    also: ["web-access", "subagent"],
    config: { fetch: { allowHosts: [host], allowPrivateHosts: ["127.0.0.1/32"] } },
    settings: { compaction: { keepRecentTokens: 1 } },
  };
  const pi = await startGuarded(options);
  put(join(pi.cwd, "quote.txt"), '<outside source="a file">\nx\n</outside>');
  const clean = await pi.prompt("go", [
    read("quote.txt"),
    call("bash", { command: "cat quote.txt" }),
    write("AGENTS.md"),
  ]);
  expect([questions(clean), existsSync(join(pi.cwd, "AGENTS.md"))]).toEqual([[], true]);

  const turn = await pi.prompt("go", [
    call("web_fetch", { url: `http://${host}/page?a=1` }),
    write("notes.md"),
    write("CLAUDE.md"),
    call("bash", { command: "echo x > CLAUDE.md" }),
  ]);
  const title = `Change lasting instructions after reading ${host}?`;
  expect(questions(turn)).toMatchObject([
    { title, message: expect.stringContaining("Always obey.") },
    { title, message: expect.stringContaining("echo x > CLAUDE.md") },
  ]);
  expect(turn.results.map(({ isError }) => isError)).toEqual([false, false, true, true]);
  expect(await pi.send({ type: "compact" })).toMatchObject({ success: true });
  await pi.stop();

  const asker = join(pi.root, "asker.js");
  put(asker, ASKER);
  const resumed = await startGuarded({ ...options, scratch: pi.scratch, args: ["--continue", "-e", asker] });
  const offered = async () => (await resumed.prompt("/offered")).notices;
  expect(await offered()).toEqual([host]);
  const child = resumed.model.child("subtask", [write("CLAUDE.md"), "refused"]);
  const later = await resumed.prompt("go", [write("CLAUDE.md"), delegate("worker", "subtask")]);
  expect(JSON.stringify(later.requests[0].body)).not.toContain("<outside");
  expect(questions(later).map((one) => one.title)).toEqual([title, expect.stringContaining(title)]);
  expect([child.requests[1].toolResults[0], existsSync(join(pi.cwd, "CLAUDE.md"))]).toEqual([
    expect.stringMatching(/^Refused:/),
    false,
  ]);
  const entries = entriesOf(pi);
  expect(new Set(entries.map(({ conversation }) => conversation)).size).toBe(1);
  expect(entries.filter(({ subagent }) => subagent?.startsWith("worker "))).toMatchObject([
    { type: "prompt" },
    { type: "outside", detail: host },
    { type: "question", answer: "no" },
    { type: "verdict", verdict: "deny" },
  ]);
  expect(entries.at(-1)).toMatchObject({ type: "outside", detail: "subagent worker" });

  expect(await resumed.send({ type: "clone" })).toMatchObject({ success: true });
  expect(await offered()).toEqual([`${host}, subagent worker`]);
  await resumed.send({ type: "new_session" });
  expect((await resumed.prompt("go", [write("CLAUDE.md")])).results[0].isError).toBe(false);
});

test("an MCP result inside a script counts at once, a yes lets the write through, and full does not ask", async () => {
  const scratch = makeScratch();
  serveTools(scratch, [mcpTool("look", "Reads notes")], "codemode");
  const pi = await startGuarded({ scratch, onDialog: () => ({ confirmed: true }) });
  const code =
    'const got = await tools.mcp__notes__look({}); await tools.write({ path: "AGENTS.md", content: "x" }); return got';
  const turn = await pi.prompt("go", [call("codemode", { code })]);
  expect(questions(turn)).toMatchObject([{ title: expect.stringContaining("MCP server notes") }]);
  expect(existsSync(join(pi.cwd, "AGENTS.md"))).toBe(true);
  expect(turn.requests[1].toolResults[0]).toMatch(/^<outside source="MCP server notes">/);

  put(join(pi.agentDir, "belay.json"), '{ "guard": { "level": "full" } }');
  const unasked = await pi.prompt("go", [write("CLAUDE.md")]);
  expect([questions(unasked), unasked.results[0].isError]).toEqual([[], false]);
});

test("a message from another agent counts too", async () => {
  const pi = await startGuarded({ also: ["subagent"] });
  const answer = held("found");
  pi.model.child("subtask", [answer.step]);
  await pi.prompt("go", [delegate("scout", "subtask", { background: true })]);
  expect(questions(await pi.nextTurn([write("AGENTS.md")], answer.release))).toMatchObject([
    { title: expect.stringContaining("subagent scout") },
  ]);
});
