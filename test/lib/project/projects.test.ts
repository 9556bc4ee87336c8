import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, renameSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { Projects } from "../../../lib/project/projects.ts";
import { put } from "../../extensions/guard/guarded.ts";
import { client, conversation, submit, write } from "../../extensions/plan/review.ts";
import { canMount, diskThatIgnoresCase } from "../../support/disks.ts";
import { call } from "../../support/model.ts";
import { runPi, startPi } from "../../support/pi.ts";
import { makeScratch } from "../../support/scratch.ts";
import { startTerminal } from "../../support/terminal.ts";
import { until } from "../../support/wait.ts";

function gitInit({ home }, dir, message = "Another") {
  mkdirSync(dir, { recursive: true });
  const git = (...args) =>
    execFileSync("git", args, { cwd: dir, env: { PATH: process.env.PATH, HOME: home }, stdio: "pipe" });
  git("init");
  git("commit", "--allow-empty", "-m", message);
  return dir;
}
const copy = (from, to) => cpSync(from, to, { recursive: true }) ?? to;
const move = (from, to) => renameSync(from, to) ?? to;
const remove = (dir) => rmSync(dir, { recursive: true });

/** What a Pi that starts in the folder that `change` returns makes of the state of the scratch project. */
function after(change, options = {}) {
  const scratch = makeScratch(options);
  const find = (dir) => new Projects(scratch.agentDir, dir).find();
  const { repo } = find(scratch.cwd);
  put(join(scratch.agentDir, "belay", repo, "memory.md"), "- a note\n");
  const dir = change({ ...scratch, find });
  const found = find(dir);
  expect(find(dir).repo).toBe(found.repo);
  return found.repo === repo ? "follows" : found.isUndecided ? "asks" : "is apart";
}

const CHANGES = {
  "a subfolder": [({ cwd }) => mkdirSync(join(cwd, "src"), { recursive: true }), "follows"],
  "a link to it": [({ cwd, root }) => symlinkSync(cwd, join(root, "link")) ?? join(root, "link"), "follows"],
  "a worktree": [({ git, root }) => git("worktree", "add", join(root, "beside")) && join(root, "beside"), "follows"],
  "a rename": [({ cwd, root }) => move(cwd, join(root, "renamed")), "follows"],
  "a move": [({ cwd, home }) => move(cwd, join(home, "repo")), "follows"],
  "the removal of .git": [({ cwd }) => remove(join(cwd, ".git")) ?? cwd, "follows"],
  "a copy beside it": [({ cwd, root }) => copy(cwd, join(root, "copy")), "is apart"],
  "a repository inside it": [(scratch) => gitInit(scratch, join(scratch.cwd, "inner")), "is apart"],
  "a move by copy, as to another disk": [({ cwd, root }) => [copy(cwd, join(root, "far")), remove(cwd)][0], "asks"],
  "an unrelated one of its name, while it is lost": [
    (scratch) => remove(scratch.cwd) ?? gitInit(scratch, join(scratch.home, "repo")),
    "is apart",
  ],
  "a restore from a backup": [({ cwd, root }) => copy(move(cwd, join(root, "backup")), cwd), "asks"],
  "another repository at its path": [(scratch) => remove(scratch.cwd) ?? gitInit(scratch, scratch.cwd), "asks"],
  "another repository in its folder": [
    (scratch) => remove(join(scratch.cwd, ".git")) ?? gitInit(scratch, scratch.cwd),
    "asks",
  ],
  "that, with a Pi in between": [
    (scratch) => remove(join(scratch.cwd, ".git")) ?? (scratch.find(scratch.cwd) && gitInit(scratch, scratch.cwd)),
    "asks",
  ],
  "another at its path, once it is known to have moved": [
    (scratch) => scratch.find(move(scratch.cwd, join(scratch.root, "renamed"))) && gitInit(scratch, scratch.cwd),
    "is apart",
  ],
  "its .git in another folder": [({ cwd, home }) => dirname(move(join(cwd, ".git"), join(home, ".git"))), "asks"],
  "a .git file that claims it": [
    ({ cwd, root }) => dirname(put(join(root, "claim", ".git"), `gitdir: ${cwd}/.git\n`)),
    "is apart",
  ],
};

test.each(Object.entries(CHANGES))("with %s, a repository's state", (_what, [change, outcome]) => {
  expect(after(change)).toBe(outcome);
});

test("a plain folder's state follows git init there, and is asked about after git init above it", () => {
  expect(after((scratch) => gitInit(scratch, scratch.cwd), { git: false })).toBe("follows");
  expect(after((scratch) => gitInit(scratch, scratch.root) && scratch.cwd, { git: false })).toBe("asks");
});

test.runIf(canMount)("on a disk with no birth times, only the same path and repository is a match", () => {
  const parent = diskThatIgnoresCase();
  expect(after(({ cwd, git }) => git("commit", "--allow-empty", "-m", "More") && cwd, { parent })).toBe("follows");
  expect(after((scratch) => gitInit(scratch, scratch.cwd), { parent, git: false })).toBe("follows");
  for (const name of ["a rename", "another repository at its path", "another repository in its folder"])
    expect([name, after(CHANGES[name][0], { parent })]).toEqual([name, "asks"]);
});

describe("state of 0.1.0", () => {
  function stored(scratch, home, ago = 0) {
    const repo = `repo-${hash("sha256", home).slice(0, 10)}`;
    const dir = join(scratch.agentDir, "belay", repo);
    const files = [
      put(join(dir, "memory.md"), "- a note\n"),
      put(join(dir, "sessions", "a.json"), JSON.stringify({ dir: join(scratch.cwd, "src") })),
    ];
    const when = new Date(Date.now() - ago);
    for (const path of [...files, join(dir, "sessions"), dir]) utimesSync(path, when, when);
    return (at = scratch.cwd) => {
      const found = new Projects(scratch.agentDir, at).find();
      return found.repo === repo ? "follows" : found.isUndecided ? "asks" : "is apart";
    };
  }

  test("is taken over where it was, follows from then on, and is not given to the next folder at that path", () => {
    const scratch = makeScratch();
    const outcome = stored(scratch, join(scratch.cwd, ".git"));
    expect([
      outcome(),
      outcome(move(scratch.cwd, join(scratch.root, "new"))),
      outcome(gitInit(scratch, scratch.cwd)),
    ]).toEqual(["follows", "follows", "is apart"]);
  });

  test("is asked about by an older repository that was moved to its path", async () => {
    const scratch = makeScratch();
    const older = gitInit(scratch, join(scratch.root, "older"));
    const outcome = stored(scratch, join(scratch.cwd, ".git"));
    const stamped = Date.now();
    await until(() => Date.now() > stamped + 20);
    move(scratch.cwd, join(scratch.root, "away"));
    expect(outcome(move(older, scratch.cwd))).toBe("asks");
  });

  test("comes back if git init had hidden it", () => {
    const scratch = makeScratch();
    expect(stored(scratch, scratch.cwd)()).toBe("follows");
  });

  test("is asked about by a folder that is newer than its last use, or that has its name while its own is gone", () => {
    const [newer, moved] = [makeScratch(), makeScratch()];
    expect(stored(newer, join(newer.cwd, ".git"), 60_000)()).toBe("asks");
    const outcome = stored(moved, join(moved.cwd, ".git"));
    expect(outcome(gitInit(moved, join(moved.root, "other", "repo")))).toBe("is apart");
    expect(outcome(move(moved.cwd, join(moved.home, "repo")))).toBe("asks");
  });
});

describe("in Pi", () => {
  async function used() {
    const scratch = makeScratch();
    const pi = await startPi({ scratch });
    await pi.say("/board add Schema");
    await pi.say("/memory add Tests need Docker");
    await pi.nextTurn([write(), submit()], () => pi.prompt("/plan add a cache"));
    await client(await pi.url(/\/plan\//)).post("comments", { text: "Why 100?", quote: "100 results" });
    put(join(scratch.cwd, "README.md"), "# Changed\n");
    await client(/http\S+/.exec(await pi.say("/diff"))[0]).post("comments", { text: "On the diff", path: "README.md" });
    const notes = /\S+memory\.md/.exec(await pi.say("/memory list"))[0];
    await pi.stop();
    return { ...scratch, notes };
  }
  const question = (pi) => pi.waitFor(({ method }) => method === "select", "the question");

  test("the board, notes, plans and both reviews follow a rename", async () => {
    const scratch = await used();
    const pi = await startPi({ scratch: { ...scratch, cwd: move(scratch.cwd, join(scratch.root, "renamed")) } });
    const comments = async (command) =>
      (await client(/http\S+/.exec(await pi.say(command))[0]).state()).comments.map(({ text }) => text);
    expect(await pi.say("/board list")).toContain("#1 Schema");
    expect([await comments("/plan review"), await comments("/diff")]).toEqual([["Why 100?"], ["On the diff"]]);
    expect(conversation((await pi.prompt("hello")).requests[0])).toContain("Tests need Docker");
  });

  test("a stranger at the old path gets nothing, by prompt or by tool, is asked until it answers, and nothing is deleted", async () => {
    const scratch = await used();
    remove(scratch.cwd);
    gitInit(scratch, scratch.cwd);
    const steps = [call("read", { path: scratch.notes }), call("bash", { command: "cat ~/.pi/a*/b*/*/mem*" })];
    const printed = await runPi({ scratch, args: ["hello"], steps });
    expect(conversation(printed.requests.at(-1))).not.toContain("Docker");
    expect(printed.stderr).toContain("notes, 1 plan, 1 card and 2 review comments are not used until you say so");

    const asked = await startPi({ scratch, onDialog: ({ options }) => ({ value: options[1] }) });
    expect((await question(asked)).title).toContain("Is this the same project as was here before?");
    await until(() => !new Projects(scratch.agentDir, scratch.cwd).find().isUndecided);
    const later = await startPi({ scratch, onDialog: ({ options }) => ({ value: options[1] }) });
    expect([await later.say("/board list"), existsSync(scratch.notes)]).toEqual([
      expect.not.stringContaining("Schema"),
      true,
    ]);
    expect(later.events.filter(({ method }) => method === "select")).toEqual([]);

    // The answer can be taken back.
    await later.say("/belay project");
    expect(await later.say("/board list")).toContain("#1 Schema");
    await later.stop();
    const last = await startPi({ scratch, onDialog: ({ options }) => ({ value: options.at(-1) }) });
    await last.say("/belay project");
    expect([await last.say("/board list"), existsSync(scratch.notes)]).toEqual(["The board is empty.", true]);
  });

  test("in the terminal, a prompt on the command line waits for the answer, and a yes says what is back", async () => {
    const scratch = await used();
    copy(move(scratch.cwd, join(scratch.root, "backup")), scratch.cwd);
    const terminal = await startTerminal({ scratch, args: ["my first prompt"] });
    await terminal.waitFor("Is this the same project");
    terminal.keys("Enter");
    await terminal.waitFor(/has its notes, 1 plan.* back.*my first prompt/s);
    expect(terminal.model.requests).toEqual([]);
    terminal.keys("Enter");
    expect(conversation(await until(() => terminal.model.requests[0]))).toContain("Tests need Docker");
  });

  test("a yes gives a new clone the old state at once", async () => {
    const scratch = await used();
    copy(move(scratch.cwd, join(scratch.root, "backup")), scratch.cwd);
    const pi = await startPi({ scratch, onDialog: ({ options }) => ({ value: options[0] }) });
    await question(pi);
    await until(async () => (await pi.say("/board list")).includes("#1 Schema"));
    expect(conversation((await pi.prompt("hello")).requests[0])).toContain("Tests need Docker");
  });
});
