import { existsSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../../../scripts/paths.js";
import { call } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { makeScratch } from "../../support/scratch.ts";
import { startTerminal } from "../../support/terminal.ts";
import { until } from "../../support/wait.ts";
import { conversation } from "../plan/review.ts";
import { makeRepo, put, startIn } from "./support.ts";

const pwd = call("bash", { command: "pwd" });
const alone = { packages: [], args: ["-e", join(checkout, "extensions", "worktree", "index.ts")] };

test("entering rebinds every tool and keeps the conversation, and --continue from the main checkout comes back", async () => {
  const repo = makeRepo();
  const pi = await startIn(repo);
  await pi.prompt("first words");
  put(repo.cwd, { "loose.txt": "" });
  expect(await pi.say("/worktree enter feature/x")).toMatch(/starts from main\.\nUncommitted changes to 1 file stay/);
  const dir = repo.tree("feature-x");
  expect(pi.status()).toBe("worktree feature/x");
  const { results } = await pi.prompt("second words", [pwd, call("write", { path: "new.txt", content: "x" })]);
  expect([results[0].text.trim(), existsSync(join(dir, "new.txt"))]).toEqual([dir, true]);
  expect(await pi.say("/worktree list")).toContain("feature/x (here) · 0 ahead of main, 0 behind · 1 uncommitted file");
  await pi.stop();

  const again = await runPi({ scratch: repo, args: ["--continue", "third words"], steps: [pwd, "ok"] });
  expect([again.stdout.trim(), again.requests[1].toolResults.at(-1).trim()]).toEqual(["ok", dir]);
  expect(conversation(again.requests[0])).toMatch(/first words.*second words.*third words/s);

  rmSync(dir, { recursive: true });
  const last = await startIn(repo, { args: ["--continue"] });
  const { requests } = await last.prompt("fourth words", [pwd]);
  expect(conversation(requests[1])).toMatch(/first words.*second words.*third words.*fourth words/s);
  expect(requests[1].toolResults.at(-1).trim()).toBe(repo.cwd);
  expect(last.notices().join()).toContain("is gone, so this conversation goes on here");
});

test("the tool moves the conversation and the model goes on there; a call beside the move does not run", async () => {
  const repo = makeRepo();
  const pi = await startIn(repo);
  const early = call("write", { path: "early.txt", content: "" });
  await pi.prompt("go", [
    [call("worktree", { action: "enter", name: "t" }), early],
    pwd,
    call("worktree", { action: "exit" }),
    pwd,
    "end",
  ]);
  await until(() => pi.model.steps.length === 0);
  const results = pi.model.requests.at(-1).toolResults.map((text) => text.trim());
  expect(results.slice(1)).toEqual([
    expect.stringContaining("about to move"),
    repo.tree("t"),
    expect.stringContaining("Moving"),
    repo.cwd,
  ]);
  expect([repo.git("status", "--porcelain"), repo.git("branch"), existsSync(repo.tree(""))]).toEqual([
    "",
    "* main\n",
    false,
  ]);
  expect([pi.status(), pi.stderr()]).toEqual([undefined, ""]);
});

test("in print mode too, the model goes on after its move", async () => {
  const repo = makeRepo();
  const run = await runPi({
    scratch: repo,
    args: ["go"],
    steps: [call("worktree", { action: "enter", name: "t" }), pwd, "end"],
  });
  expect([run.stdout.trim(), run.requests.at(-1).toolResults.at(-1).trim()]).toEqual(["end", repo.tree("t")]);
});

test.each([
  [["--belay-worktree", "fix the login"], "fix-the-login", "fix the login"],
  [["--belay-worktree", "go"], "go", "go"],
  [["--belay-worktree", "mine", "do it"], "mine", "do it"],
  [["--belay-worktree=mine", "--belay-plan", "plan it"], "mine", "plan it"],
])("%j runs its prompt in a worktree", async (args, name, prompt) => {
  const repo = makeRepo();
  const { requests, stdout } = await runPi({ scratch: repo, args, steps: [pwd, "end"] });
  expect([stdout.trim(), requests.length, requests[1].toolResults[0].trim()]).toEqual(["end", 2, repo.tree(name)]);
  expect(requests[0].userMessages).toContain(prompt);
});

test("when the flag cannot make its worktree, the prompt does not run", async () => {
  const run = await runPi({ scratch: makeRepo(), args: ["--belay-worktree", "a..b", "do it"] });
  expect([run.requests, run.code, run.stderr]).toEqual([[], 1, expect.stringContaining("not a valid branch name")]);
});

test("each mistake gets its own error, and changes nothing", async () => {
  const scratch = makeScratch({ git: false });
  const pi = await startIn(scratch, alone);
  expect(await pi.say("/worktree enter a")).toContain("not in a git repository");
  scratch.git("init", "--initial-branch=main");
  const { results } = await pi.prompt("go", [call("worktree", { action: "enter" })]);
  expect(results[0].text).toContain("newer than this Pi session");
  expect(await pi.say("/worktree enter a")).toContain("no commit yet");
  scratch.git("add", "-A");
  scratch.git("commit", "-m", "Start");
  scratch.git("branch", "old");
  scratch.git("branch", "a/b");
  scratch.git("worktree", "add", "-b", "lost", join(scratch.root, "lost"));
  rmSync(join(scratch.root, "lost"), { recursive: true });
  put(scratch.root, { "repo.worktrees/full/file": "" });
  const errors = {
    "enter a..b": "not a valid branch name",
    "enter --force": "not a valid branch name",
    "enter @{-1}": "not a valid branch name",
    "enter 'two words'": "not a valid branch name",
    "enter main": "is checked out in",
    "enter a": 'beside the branch "a/b"',
    "enter old main": "is taken",
    "enter full": "is taken",
    "enter new nowhere": 'no branch, tag or commit "nowhere"',
    "enter lost": "deleted or damaged",
    "enter a b c": "too many words",
    exit: "not a worktree",
    "remove other": "There is: lost",
    merge: "Say which worktree",
    entre: "/worktree help",
  };
  const before = scratch.git("for-each-ref");
  for (const [typed, error] of Object.entries(errors))
    expect(await pi.say(`/worktree ${typed}`), typed).toContain(error);
  expect(scratch.git("for-each-ref")).toBe(before);

  expect(await pi.say("/worktree remove lost")).toContain("Its branch lost stays");
  expect(await pi.say("/worktree enter lost")).toContain("existing branch lost");
  rmSync(join(scratch.root, "repo.worktrees", "lost"), { recursive: true });
  expect(await pi.say("/worktree exit")).toContain("Back in the main checkout");
});

test("a new worktree has the listed ignored files, its submodules, and the set-up that was approved", async () => {
  const repo = makeRepo({
    ".gitignore": ".env*\nnode_modules\nlocal/\nmade\n",
    ".worktreeinclude": "\ufeff# wanted\r\n.env*\r\nlocal/\r\nloose.txt\r\n",
    ".pi/belay.json": JSON.stringify({ worktree: { setup: "cat .env lib/README.md > made" } }),
  });
  const library = makeScratch();
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.cwd, "lib");
  repo.commit(repo.cwd, {});
  rmSync(library.cwd, { recursive: true });
  put(repo.cwd, { ".env": "KEY=1\n", "local/深 a.txt": "a", "node_modules/p/.env": "", "loose.txt": "" });
  symlinkSync("../shared.env", join(repo.cwd, ".env.shared"));
  const answers = ["No", "Yes, always"];
  const asked = [];
  const pi = await startIn(repo, {
    onDialog: ({ title }) => ({ value: asked.push(title) && answers.shift() }),
  });

  expect(await pi.say("/worktree enter one")).toMatch(/Copied 3 ignored files.*Set up 1 submodule.*was not approved/s);
  const has = (name, ...paths) => paths.map((path) => existsSync(join(repo.tree(name), path)));
  expect(has("one", "local/深 a.txt", "node_modules", "loose.txt", "made")).toEqual([true, false, false, false]);
  expect(readlinkSync(join(repo.tree("one"), ".env.shared"))).toBe(join(repo.root, "shared.env"));
  expect(repo.git("-C", join(repo.tree("one"), "lib"), "remote", "get-url", "origin").trim()).toBe(library.cwd);
  expect(await pi.say("/worktree exit")).toContain('Removed the worktree "one" and its branch');

  for (const name of ["two", "three"]) {
    expect(await pi.say(`/worktree enter ${name}`)).toContain("Ran `cat");
    expect(readFileSync(join(repo.tree(name), "made"), "utf8")).toBe("KEY=1\n# Demo\n");
  }
  expect(await pi.say("/worktree exit")).toContain("Removed");
  await pi.prompt("go", [call("worktree", { action: "enter", name: "four" }), "there"]);
  await until(() => pi.model.steps.length === 0);
  expect(asked.map((title) => title.split(/[.?]/)[0])).toEqual([
    "This project sets up a new worktree with a command",
    "This project sets up a new worktree with a command",
  ]);
  expect(has("four", ".env", "made")).toEqual([true, true]);
});

test("a worktree with the same Pi configuration is trusted as its source is; the model needs a yes for another", async () => {
  const repo = makeRepo({ ".pi/prompts/greet.md": "Hello" });
  repo.git("switch", "-c", "other");
  repo.commit(repo.cwd, { ".pi/extensions/x.ts": "export default () => {};" });
  repo.git("switch", "main");
  put(repo.agentDir, { "trust.json": JSON.stringify({ [repo.cwd]: true }) });
  const asked = [];
  const pi = await startIn(repo, { onDialog: ({ title }) => ({ confirmed: !asked.push(title) }) });
  await pi.say("/worktree enter same");
  const { commands } = (await pi.send({ type: "get_commands" })).data;
  expect([asked, commands.some(({ name }) => name === "greet"), pi.status()]).toEqual([[], true, "worktree same"]);
  const { results } = await pi.prompt("go", [call("worktree", { action: "enter", name: "other" })]);
  expect([asked.length, results[0].text]).toEqual([1, expect.stringMatching(/^Refused: the user said no/)]);
  expect([existsSync(repo.tree("other")), repo.git("branch", "--list", "other")]).toEqual([false, "  other\n"]);
});

test("in the terminal, set-up shows its progress, Escape stops it, and a prompt typed meanwhile runs in the worktree", async () => {
  const repo = makeRepo();
  const config = { worktree: { setup: "echo fetching packages; sleep 100" } };
  const terminal = await startTerminal({ scratch: repo, config, columns: 80 });
  terminal.model.steps.push(pwd, "all done");
  const send = (text) => [terminal.type(text), terminal.keys("Enter")];
  send("/worktree enter slow");
  await terminal.waitFor(/esc stops\s+fetching packages/);
  send("where are you");
  terminal.keys("Escape");
  const screen = await terminal.waitFor("all done");
  expect(screen).toMatch(/The set-up did not finish: it was stopped.*worktree slow/s);
  expect(screen).not.toContain("esc stops");
  expect(terminal.model.requests[1].toolResults[0].trim()).toBe(repo.tree("slow"));
});
