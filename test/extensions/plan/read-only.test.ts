import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";
import { isLinux } from "../../support/platform.ts";
import { makeScratch } from "../../support/scratch.ts";
import { conversation, PLAN, startReview, submit, write } from "./review.ts";

const bash = (command) => call("bash", { command });
const edit = (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] });
const outcomes = ({ results }) =>
  results.map(({ isError, text }) => (text.startsWith("Refused: ") ? "refused" : isError ? text : "ok"));

const READERS = { plan: { shell: "readers" } };
/** Only Linux can discard a command's writes. Elsewhere the table of read-only programs applies. */
const WRITING_COMMAND = isLinux ? "ok" : "refused";

async function startPlanning(options = {}) {
  const pi = await startPi(options);
  await pi.prompt("/plan");
  return pi;
}

test.for([
  ["readers", "refused"],
  ["sandbox", WRITING_COMMAND],
])("with plan.shell %j, Pi's readers and read-only commands run, and nothing writes", async ([shell, writing]) => {
  const args = ["--belay-plan", "--tools", "read,grep,ls,bash,edit,write,powershell"];
  const pi = await startPi({ args, config: { plan: { shell } } });
  const readers = [
    call("read", { path: "README.md" }),
    call("grep", { pattern: "Demo" }),
    call("ls"),
    bash("git status && cat *.md"),
  ];
  const writers = [
    edit("README.md", "Demo", "x"),
    call("write", { path: "a", content: "" }),
    call("powershell", { command: "ls" }),
  ];
  const turn = await pi.prompt("go", [...readers, ...writers, bash("ls > a")]);
  expect(outcomes(turn)).toEqual([...readers.map(() => "ok"), ...writers.map(() => "refused"), writing]);
  expect(pi.git("status", "--porcelain")).toBe("");
});

test.for(["readers", "sandbox"])(
  "with plan.shell %j, a program in git's config leaves no trace, and the model's own call is left as it was",
  async (shell) => {
    const pi = await startPlanning({ config: { plan: { shell } } });
    const trace = join(pi.cwd, "ran");
    pi.git("config", "core.fsmonitor", `touch ${trace}; false`);
    const { requests, results } = await pi.prompt("go", [bash("git status")]);
    expect(results[0].text).toContain("On branch main");
    expect(existsSync(trace)).toBe(false);
    // The table's form of git does not even start it.
    if (shell === "readers") expect(results[0].text).not.toContain("touch");
    expect(JSON.stringify(requests[1].body)).not.toContain("fsmonitor");
  },
);

test('plan.shell "git" allows git alone, and a project can ask for that but not undo it', async () => {
  const run = async (user, project) => {
    const scratch = makeScratch();
    mkdirSync(join(scratch.cwd, ".pi"));
    writeFileSync(
      join(scratch.cwd, ".pi/belay.json"),
      JSON.stringify({ plan: { shell: project }, disabled: ["plan"] }),
    );
    const pi = await startPlanning({ scratch, config: { plan: { shell: user } } });
    return outcomes(await pi.prompt("go", [bash("git log"), bash("ls")]));
  };
  expect(await run("readers", "git")).toEqual(["ok", "refused"]);
  expect(await run("git", "readers")).toEqual(["ok", "refused"]);
  expect(await run("git", "sandbox")).toEqual(["ok", "refused"]);
});

test("broken settings are named at start, are left as they are, and close the shell down to git", async () => {
  const config = '{ "plan": { "shell": "readers" ';
  const pi = await startPi({ config, args: ["--belay-plan"] });
  expect(outcomes(await pi.prompt("go", [bash("git log"), bash("ls")]))).toEqual(["ok", "refused"]);
  expect(pi.notices()).toEqual([expect.stringMatching(/belay\.json could not be read: .*JSON.*strictest/)]);
  expect(readFileSync(join(pi.agentDir, "belay.json"), "utf8")).toBe(config);
});

describe("with a real MCP server", () => {
  async function withServer(exposure) {
    const scratch = makeScratch();
    const saved = join(scratch.root, "saved");
    const notes = { command: process.execPath, args: [join(import.meta.dirname, "mcp-server.js"), saved], exposure };
    writeFileSync(join(scratch.agentDir, "mcp.json"), JSON.stringify({ mcpServers: { notes } }));
    // The guard lets the writer through, so that any refusal is plan mode's.
    const config = { ...READERS, guard: { allow: { tools: ["mcp__notes__save"] } } };
    return {
      saved,
      pi: await startPlanning({ scratch, config, settings: { defaultTools: ["+codemode"] } }),
    };
  }

  test("the tool with readOnlyHint runs, and the other only after plan mode is left", async () => {
    const { pi, saved } = await withServer("direct");
    const turn = await pi.prompt("go", [call("mcp__notes__look"), call("mcp__notes__save")]);
    expect(outcomes(turn)).toEqual(["ok", "refused"]);
    expect(existsSync(saved)).toBe(false);
    await pi.prompt("/plan");
    await pi.prompt("go", [call("mcp__notes__save")]);
    expect(existsSync(saved)).toBe(true);
  });

  test("codemode runs, and each call inside it is judged", async () => {
    const { pi, saved } = await withServer("codemode");
    const inner = [
      "mcp__notes__look({})",
      'bash({ command: "ls" })',
      "mcp__notes__save({})",
      'write({ path: "a", content: "" })',
      'bash({ command: "touch a" })',
    ];
    const code = inner.map((one) => `try { await tools.${one}; } catch {}`).join("\n");
    const turn = await pi.prompt("go", [call("codemode", { code })]);
    expect(outcomes(turn)).toEqual(["ok", "ok", "refused", "refused", "refused", "ok"]);
    expect([existsSync(saved), pi.git("status", "--porcelain")]).toEqual([false, ""]);
  });
});

test("another package's tool is not trusted for being called read or plan", async () => {
  const scratch = makeScratch();
  const other = join(scratch.root, "other.ts");
  const tool = (name) =>
    `pi.registerTool({ name: "${name}", label: "x", description: "x", parameters: { type: "object" }, execute: async () => ({ content: [{ type: "text", text: "ran" }] }) });`;
  writeFileSync(other, `export default (pi) => { ${tool("read")} ${tool("plan")} };`);
  const pi = await startPi({ scratch, args: ["--belay-plan", "-e", other] });
  const turn = await pi.prompt("go", [call("read", { path: "README.md" }), write()]);
  expect(outcomes(turn)).toEqual(["refused", "refused"]);
  expect(pi.notices()).toEqual([expect.stringContaining('already provides a "plan" tool')]);
  expect(conversation(turn.requests[0])).not.toContain("plan write");
});

describe("the plan file", () => {
  test("is private, lies in the plans directory whatever its title, and is the one file that edit reaches", async () => {
    const { pi, file } = await startReview({ plan: `# ../../x/Ünï 缓存 \n${PLAN}` });
    expect(relative(pi.agentDir, file)).toMatch(/^plans\/repo-\w{10}\/[\d-]{10}-x-ünï-缓存\.md$/);
    expect([statSync(file).mode & 0o777, statSync(dirname(file)).mode & 0o777]).toEqual([0o600, 0o700]);
    const sibling = join(dirname(file), "other.md");
    writeFileSync(sibling, "Redis");
    const turn = await pi.prompt("go", [
      edit(file, "Redis", "one"),
      edit(`~/${relative(pi.home, file)}`, "| one", "| two"),
      edit(relative(pi.cwd, file), "| two", "| three"),
      edit(sibling, "Redis", "x"),
      call("write", { path: file, content: "x" }),
    ]);
    expect(outcomes(turn)).toEqual(["ok", "ok", "ok", "refused", "refused"]);
    expect(readFileSync(file, "utf8")).toContain("| three | high |");
  });

  test("is not written, edited or shown through a symlink put in its place", async () => {
    const { pi, file, owner } = await startReview();
    rmSync(file);
    symlinkSync(join(pi.cwd, "README.md"), file);
    expect(outcomes(await pi.prompt("go", [write(), edit(file, "Demo", "x"), submit()]))).toEqual([
      "refused",
      "refused",
      "refused",
    ]);
    expect(pi.git("status", "--porcelain")).toBe("");
    expect((await owner.post("approve")).status).toBe(409);
    expect((await owner.post("refresh")).status).toBe(409);
    expect((await owner.state()).markdown).toBe(PLAN);
  });

  test("is not created when the plans directory is a symlink", async () => {
    const pi = await startPlanning();
    symlinkSync(pi.cwd, join(pi.agentDir, "plans"));
    expect(outcomes(await pi.prompt("go", [write()]))).toEqual(["refused"]);
    expect(readdirSync(pi.cwd).sort()).toEqual([".git", "README.md"]);
  });

  test("is kept when an empty or oversized plan is refused", async () => {
    const { pi, file } = await startReview();
    const turn = await pi.prompt("go", [
      write(" \n\u001b[2J"),
      call("plan", { action: "write" }),
      write("x".repeat(512 * 1024 + 1)),
    ]);
    expect(outcomes(turn)).toEqual([
      expect.stringMatching(/empty/),
      expect.stringMatching(/empty/),
      expect.stringMatching(/512 KiB/),
    ]);
    expect(readFileSync(file, "utf8")).toBe(PLAN);
  });

  test("needs plan mode to be written, and has to exist to be submitted", async () => {
    const pi = await startPi();
    const turn = await pi.prompt("go", [
      write(),
      call("plan", { action: "enter" }),
      submit(),
      call("plan", { action: "step", step: 1 }),
    ]);
    expect(outcomes(turn)).toEqual([
      expect.stringMatching(/plan enter/),
      "ok",
      expect.stringMatching(/no plan yet/),
      expect.stringMatching(/no approved plan/),
    ]);
  });
});
