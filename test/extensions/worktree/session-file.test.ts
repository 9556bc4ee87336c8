import { existsSync, globSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { startTerminal } from "../../support/terminal.ts";
import { until } from "../../support/wait.ts";
import { conversation } from "../plan/review.ts";
import { makeRepo, put, startIn } from "./support.ts";

const pwd = call("bash", { command: "pwd" });
const stateOf = async (pi) => (await pi.send({ type: "get_state" })).data;
const user = (content) => ({ role: "user", content, timestamp: Date.now() });
const folderOf = (repo, cwd) => join(repo.agentDir, "sessions", `--${cwd.slice(1).replaceAll("/", "-")}--`);
const filesOf = (repo, folder = join(repo.agentDir, "sessions")) =>
  globSync(join(folder, "**/*")).filter((path) => statSync(path).isFile());

/** Resumes with `args`, and returns what the model was sent and where its command ran. */
async function resume(repo, args, options = {}) {
  const { requests, stderr } = await runPi({ scratch: repo, args: [...args, "where"], steps: [pwd, "ok"], ...options });
  expect(requests, stderr).toHaveLength(2);
  return { said: conversation(requests[0]), dir: requests[1].toolResults.at(-1).trim(), stderr };
}

/** An extension that is loaded before the pack. */
function extension(repo, body) {
  put(repo.root, { "other.ts": `export default (pi) => { ${body} };` });
  return ["-e", join(repo.root, "other.ts")];
}

test("ten round trips of a 10 MB conversation leave one file, with every entry, and one line in /resume", async () => {
  const repo = makeRepo();
  const seed = SessionManager.create(repo.cwd, folderOf(repo, repo.cwd));
  const root = seed.appendMessage(user("first words"));
  for (let turn = 0; turn < 100; turn++) seed.appendMessage(user("x".repeat(100_000)));
  seed.branch(root);
  seed.appendLabelChange(seed.appendMessage(user("other branch")), "marked");
  seed.appendSessionInfo("long one");
  const file = seed.getSessionFile();
  const before = readFileSync(file, "utf8");

  const pi = await startIn(repo, { args: ["--continue"] });
  for (let trip = 0; trip < 10; trip++) {
    expect(await pi.say("/worktree enter there")).toContain("In the worktree");
    expect(await pi.say("/worktree exit")).toContain("Removed");
  }
  await pi.say("/worktree enter there");
  expect(await stateOf(pi)).toMatchObject({
    sessionFile: file,
    sessionId: seed.getSessionId(),
    sessionName: "long one",
  });
  await pi.stop();
  const after = readFileSync(file, "utf8");
  expect([filesOf(repo), after.startsWith(before), pi.stderr()]).toEqual([[file], true, ""]);
  expect(after.length - before.length).toBeLessThan(50_000);

  const terminal = await startTerminal({ scratch: repo });
  terminal.type("/resume");
  terminal.keys("Enter");
  expect((await terminal.waitFor("long one")).match(/long one/g)).toHaveLength(1);
  terminal.keys("Tab");
  const all = await terminal.waitFor(/\(All\).*long one/s);
  expect(all.match(/long one/g)).toHaveLength(1);
  terminal.keys("Enter");
  const there = await terminal.waitFor("worktree there");
  expect(there).toContain("other branch");
  terminal.model.steps.push(pwd, "all done");
  terminal.type("where");
  terminal.keys("Enter");
  await terminal.waitFor("all done");
  expect([terminal.model.requests[1].toolResults[0].trim(), filesOf(repo)]).toEqual([repo.tree("there"), [file]]);
});

test("a moved conversation is resumed by its path or id, and a fork of it is another conversation", async () => {
  const repo = makeRepo();
  const pi = await startIn(repo);
  await pi.prompt("first words");
  const { sessionFile, sessionId } = await stateOf(pi);
  await pi.say("/worktree enter there");
  await pi.prompt("second words");
  await pi.stop();
  const said = expect.stringMatching(/first words.*second words/s);
  for (const name of [sessionFile, sessionId])
    expect(await resume(repo, ["--session", name])).toMatchObject({ said, dir: repo.tree("there") });
  expect(filesOf(repo)).toEqual([sessionFile]);
  expect(await resume(repo, ["--fork", sessionId])).toMatchObject({ said, dir: repo.cwd });

  repo.git("worktree", "remove", repo.tree("there"));
  const args = ["--session", sessionId];
  expect(await resume(repo, args)).toMatchObject({ said, dir: repo.cwd, stderr: expect.stringContaining("is gone") });
  expect(await resume(repo, args)).toMatchObject({ dir: repo.cwd, stderr: "" });
});

test("/new and /clone in a worktree are continued from the main checkout, and an unused /new leaves no file", async () => {
  const repo = makeRepo();
  const pi = await startIn(repo);
  await pi.prompt("first words");
  await pi.say("/worktree enter there");
  const parent = (await stateOf(pi)).sessionFile;
  await pi.send({ type: "clone" });
  expect(SessionManager.open((await stateOf(pi)).sessionFile).getHeader().parentSession).toBe(parent);
  await pi.send({ type: "new_session" });
  await pi.send({ type: "new_session" });
  await pi.prompt("new words");
  await pi.stop();
  const { said, dir } = await resume(repo, ["--continue"]);
  expect([said.includes("new words"), said.includes("first words"), dir]).toEqual([true, false, repo.tree("there")]);
  expect(filesOf(repo).map(dirname)).toEqual(Array(3).fill(folderOf(repo, repo.cwd)));
});

test("/new in a worktree outlives it, also where Pi was started in another folder", async () => {
  const repo = makeRepo();
  const first = await startIn(repo);
  await first.prompt("first words");
  await first.say("/worktree enter there");
  const { sessionFile } = await stateOf(first);
  await first.stop();
  const pi = await startIn({ ...repo, cwd: repo.home }, { args: ["--session", sessionFile] });
  await pi.prompt("more words");
  await pi.send({ type: "new_session" });
  await pi.prompt("new words");
  const args = ["--session", (await stateOf(pi)).sessionFile];
  await pi.stop();
  repo.git("worktree", "remove", repo.tree("there"));
  expect(await resume(repo, args)).toMatchObject({ said: expect.stringContaining("new words"), dir: repo.cwd });
});

test("with the worktree extension off, the person and the model are told that a resume is not in its worktree", async () => {
  const repo = makeRepo();
  const pi = await startIn(repo);
  await pi.prompt("first words");
  await pi.say("/worktree enter there");
  await pi.stop();
  const told = expect.stringContaining(`The worktree extension is off, so it goes on in ${repo.cwd}.`);
  const config = { disabled: ["worktree"] };
  expect(await resume(repo, ["--continue"], { config })).toEqual({ said: told, stderr: told, dir: repo.cwd });
  expect(await resume(repo, ["--continue"])).toMatchObject({ stderr: "", dir: repo.cwd });
});

test("a conversation that began in a worktree is copied once, and its first file leads to the copy", async () => {
  const repo = makeRepo();
  repo.git("worktree", "add", repo.tree("own"));
  const inWorktree = { ...repo, cwd: repo.tree("own") };
  const pi = await startIn(inWorktree);
  await pi.prompt("first words");
  const first = (await stateOf(pi)).sessionFile;
  SessionManager.open(first).appendMessage(user("from another Pi"));
  for (const command of ["exit", "enter own", "exit"]) await pi.say(`/worktree ${command}`);
  await pi.prompt("second words");
  const copy = (await stateOf(pi)).sessionFile;
  await pi.stop();
  const said = expect.stringMatching(/first words.*second words/s);
  for (const from of [repo, inWorktree])
    expect(await resume(from, ["--continue"])).toMatchObject({ said, dir: repo.cwd });
  expect(filesOf(repo).sort()).toEqual([first, copy].sort());
  expect(readFileSync(copy, "utf8")).toContain("from another Pi");
});

test("another Pi with the file open loses nothing, and neither do /tree's place and another extension's entry", async () => {
  const repo = makeRepo();
  const args = extension(
    repo,
    `pi.on("session_start", ({ reason }) => { if (reason === "resume") pi.appendEntry("early", 1); });
     pi.registerCommand("back", { handler: async (id, ctx) => { await ctx.navigateTree(id); } });`,
  );
  const pi = await startIn(repo, { args });
  await pi.prompt("first words");
  const { sessionFile } = await stateOf(pi);
  const answer = SessionManager.open(sessionFile).getLeafId();
  await pi.prompt("a dead end");
  await pi.prompt(`/back ${answer}`);
  const other = await startIn(repo, { args: ["--session", sessionFile], model: pi.model });
  await other.prompt("theirs before");
  await pi.say("/worktree enter there");
  const after = await other.prompt("theirs after");
  const ours = await pi.prompt("ours");

  const words = ({ requests }) => conversation(requests[0]).match(/first words|a dead end|theirs \w+|\bours\b/g);
  expect(words(after)).toEqual(["first words", "a dead end", "theirs before", "theirs after"]);
  expect(words(ours)).toEqual(["first words", "ours"]);
  const saved = SessionManager.open(sessionFile);
  expect([filesOf(repo), saved.getTree().length]).toEqual([[sessionFile], 1]);
  expect(JSON.stringify(saved.getEntries())).toMatch(/a dead end.*theirs before.*"early".*theirs after/);
  expect(saved.getBranch().map(({ customType }) => customType)).toContain("early");
});

test.each([
  ["session_before_switch", "main"],
  ["session_shutdown", "main"],
  ["session_start", "main"],
  ["resources_discover", "worktree"],
])("after kill -9 at a move's %s, the conversation resumes whole, in the %s", async (event, where) => {
  const repo = makeRepo();
  const armed = join(repo.root, "armed");
  const kill = `process.getBuiltinModule("fs").existsSync(${JSON.stringify(armed)}) && process.kill(process.pid, 9)`;
  const pi = await startIn(repo, { args: extension(repo, `pi.on("${event}", () => { ${kill}; });`) });
  await pi.prompt("first words");
  writeFileSync(armed, "");
  await expect(pi.say("/worktree enter there")).rejects.toThrow("SIGKILL");
  expect(filesOf(repo).filter((file) => file.endsWith(".jsonl"))).toHaveLength(1);

  const again = await startIn(repo, { args: ["--continue"] });
  const { requests } = await again.prompt("where", [pwd]);
  expect(conversation(requests[0])).toContain("first words");
  expect(requests[1].toolResults[0].trim()).toBe(where === "main" ? repo.cwd : repo.tree("there"));
  await again.say("/worktree enter next");
  expect(filesOf(repo)).toHaveLength(1);
});

test("a move that another extension stops leaves the session as it was", async () => {
  const repo = makeRepo();
  const pi = await startIn(repo, {
    args: extension(repo, 'pi.on("session_before_switch", () => ({ cancel: true }));'),
  });
  expect(await pi.say("/worktree enter there")).toContain("Another extension stopped");
  expect(filesOf(repo)).toEqual([]);
  await pi.prompt("first words");
  await pi.stop();
  expect(await resume(repo, ["--continue"])).toMatchObject({ said: expect.stringContaining("first"), dir: repo.cwd });
});

test("a custom session folder holds the one file, and --no-session leaves none", async () => {
  const repo = makeRepo();
  const folder = join(repo.root, "sessions");
  for (const args of [["--session-dir", "../sessions"], ["--no-session"]]) {
    const pi = await startIn(repo, { args });
    await pi.prompt("first words");
    for (const command of ["enter there", "exit", "enter there"]) await pi.say(`/worktree ${command}`);
    const { requests } = await pi.prompt("second words", [pwd]);
    expect([conversation(requests[0]), requests[1].toolResults[0].trim()]).toEqual([
      expect.stringContaining("first words"),
      repo.tree("there"),
    ]);
    const { sessionFile } = await stateOf(pi);
    await pi.stop();
    await until(() => existsSync(sessionFile) === (args.length === 2));
  }
  expect([filesOf(repo), filesOf(repo, folder).length]).toEqual([[], 1]);
  expect(await resume(repo, ["--session-dir", folder, "--continue"])).toMatchObject({
    said: expect.stringContaining("second words"),
    dir: repo.tree("there"),
  });
});

test.each(["is there", "is gone"])("0.1.0's chain of copies is followed to a worktree that %s", async (state) => {
  const repo = makeRepo();
  for (const name of ["one", "two"]) repo.git("worktree", "add", repo.tree(name));
  const first = SessionManager.create(repo.cwd, folderOf(repo, repo.cwd));
  first.appendMessage(user("first words"));
  const note = (about, other) => ({
    session: about.getSessionId(),
    conversation: first.getSessionId(),
    file: other.getSessionFile(),
  });
  let from = first;
  for (const name of ["one", "two"]) {
    const to = SessionManager.forkFrom(from.getSessionFile(), repo.tree(name), folderOf(repo, repo.tree(name)));
    to.appendCustomEntry("belay-moved-here", note(to, from));
    from.appendCustomEntry("belay-moved-to", note(from, to));
    to.appendMessage(user(`words in ${name}`));
    from = to;
  }
  rmSync(repo.tree("one"), { recursive: true });
  if (state === "is gone") rmSync(repo.tree("two"), { recursive: true });

  const expected = {
    said: expect.stringMatching(/first words.*words in one.*words in two/s),
    dir: state === "is gone" ? repo.cwd : repo.tree("two"),
  };
  const resumed = await resume(repo, ["--continue"]);
  expect([resumed, resumed.stderr.includes("is gone")]).toMatchObject([expected, state === "is gone"]);
  expect(await resume(repo, ["--session", first.getSessionFile()])).toMatchObject({ ...expected, stderr: "" });
  const listed = globSync("belay/*/sessions/*.json", { cwd: repo.agentDir });
  expect(listed).toEqual([expect.stringContaining(first.getSessionId())]);
});
