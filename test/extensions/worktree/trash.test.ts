import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findProgram, pathWith } from "../../../scripts/paths.js";
import { call } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { onLinux } from "../../support/platform.ts";
import { makeScratch } from "../../support/scratch.ts";
import { until } from "../../support/wait.ts";
import { makeRepo, put, startIn } from "./support.ts";

const IGNORES = { ".gitignore": ".env\nnode_modules\ndist/\nbuild\ntarget\n" };
const contentOf = (...path) => readFileSync(join(...path), "utf8");
const recordsOf = ({ agentDir }) => globSync(join(agentDir, "belay/*/trash/*/entry.json"));
const editRecord = (file, change) => writeFileSync(file, JSON.stringify({ ...JSON.parse(contentOf(file)), ...change }));

/** A Pi in the worktree "work", which has a commit, an edit and an untracked file. */
async function withWork(repo = makeRepo(IGNORES), options = {}) {
  const asked = [];
  const reply = { confirmed: true };
  const pi = await startIn(repo, {
    onDialog: ({ title, message }) => asked.push(`${title}\n${message}`) && reply,
    ...options,
  });
  await pi.say("/worktree enter work");
  const dir = repo.tree("work");
  repo.commit(dir, { committed: "1" }, "Begin");
  put(dir, { "src/a.txt": "edited\n", untracked: "2" });
  return { repo, pi, dir, asked, reply, git: (...args) => repo.git("-C", dir, ...args) };
}

/** Every name, kind, mode, target and byte in a checkout, and all that git says of it. */
function stateOf(repo, dir) {
  const script = `find . -name node_modules -prune -o ! -name .git -exec sh -c 'for f; do ls -ld "$f" | cut -c1-10; echo "$f"; readlink "$f" || [ -d "$f" ] || cksum <"$f"; done | paste -s -' _ {} ';' | sort`;
  const asks = [["status", "--porcelain=v2", "--branch"], ["diff", "--cached"], ["log", "--format=%H"], ["reflog"]];
  const files = execFileSync("sh", ["-c", script], {
    cwd: dir,
    encoding: "latin1",
    env: { ...process.env, LC_ALL: "C" },
  });
  return [files, ...asks.map((args) => repo.git("-C", dir, ...args))];
}

function collectGarbage(repo) {
  repo.git("reflog", "expire", "--expire=now", "--all");
  repo.git("gc", "--prune=now");
}

test("discard shows what goes, and restore brings every byte back, after the base was amended and git has pruned", async () => {
  const repo = makeRepo(IGNORES);
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", makeScratch().cwd, "lib");
  repo.commit(repo.cwd, {});
  const { pi, dir, asked, reply, git } = await withWork(repo);
  put(dir, { staged: "only in the index" });
  git("add", "staged");
  put(dir, {
    staged: "changed since",
    ".env": "KEY=1",
    "dist/notes.md": "mine",
    "node_modules/p/i.js": "",
    "ro/tool": "\r\n",
  });
  repo.commit(join(dir, "lib"), { inner: "x" });
  chmodSync(join(dir, "ro/tool"), 0o750);
  mkdirSync(join(dir, "empty"));
  symlinkSync(repo.cwd, join(dir, "link"));
  if (process.platform === "linux") writeFileSync(Buffer.from(`${dir}/dist/caf\xe9`, "latin1"), "x");
  const before = stateOf(repo, dir);

  reply.confirmed = false;
  expect([await pi.say("/worktree discard"), stateOf(repo, dir), recordsOf(repo)]).toEqual([
    "Nothing was discarded.",
    before,
    [],
  ]);
  expect(asked[0]).toMatch(
    /^Discard the worktree "work"\?.*branch work is deleted.*1 commit.*src\/a.txt.*untracked.*\.env.*submodule lib.*in dist/s,
  );
  expect(asked[0]).toMatch(
    /\?\n\/worktree restore work brings it back for 14 days.*make it again: node_modules.*Its commits: Begin/s,
  );
  reply.confirmed = true;
  expect(await pi.say("/worktree discard")).toMatch(
    /^Back in the main.*Discarded the worktree "work" and its branch.*until \d{4}-/s,
  );
  expect([existsSync(dirname(dir)), repo.git("branch"), repo.git("for-each-ref").split("\n").length]).toEqual([
    false,
    "* main\n",
    2,
  ]);
  expect(await pi.say("/worktree restore")).toMatch(/^work · discarded .* kept until .*\n {2}1 commit/);

  repo.git("commit", "--amend", "-m", "Amended");
  collectGarbage(repo);
  expect(await pi.say("/worktree restore work")).toMatch(/^Restored the worktree "work"/);
  expect([stateOf(repo, dir), existsSync(join(dir, "node_modules"))]).toEqual([before, false]);
  expect([repo.git("fsck", "--no-dangling"), repo.git("-C", join(dir, "lib"), "show", "HEAD:inner")]).toEqual([
    "",
    "x",
  ]);
  expect(await pi.say("/worktree restore")).toMatch(/^There is nothing to restore/);
});

test("a rebase that stopped on a conflict can go on after a restore", async () => {
  const { repo, pi, dir, git } = await withWork();
  repo.commit(dir, {}, "Edit");
  repo.commit(dir, { last: "x" }, "Last");
  repo.commit(repo.cwd, { "src/a.txt": "rival\n" });
  expect(() => git("rebase", "main")).toThrow();
  await pi.say("/worktree discard");
  collectGarbage(repo);
  await pi.say("/worktree restore work");
  git("add", "-A");
  git("-c", "core.editor=true", "rebase", "--continue");
  expect(git("log", "--format=%s", "main..work")).toBe("Last\nEdit\nBegin\n");
});

test("two of one name are told apart, nothing is overwritten, and a branch that has moved on is left alone", async () => {
  const { repo, pi, dir } = await withWork();
  await pi.say("/worktree discard");
  await pi.say("/worktree enter work");
  put(dir, { second: "x" });
  expect(await pi.say("/worktree restore work")).toMatch(/was not restored: the worktree "work" is in its place/);
  await pi.say("/worktree discard");
  repo.git("branch", "work");
  expect(await pi.say("/worktree restore work~2")).toContain("on the new branch work-restored");
  expect([
    contentOf(dir, "untracked"),
    repo.git("-C", dir, "log", "-1", "--format=%s %D"),
    repo.git("rev-parse", "work"),
  ]).toEqual(["2", "Begin HEAD -> work-restored\n", repo.git("rev-parse", "main")]);
  expect(await pi.say("/worktree restore other")).toBe('There is nothing called "other" to restore. There is: work.');
});

test("discard is refused with another Pi, a lock or nobody to ask, and keeps a branch that the pack did not make", async () => {
  const repo = makeRepo();
  repo.git("branch", "work");
  const { pi, dir } = await withWork(repo);
  const other = await startIn({ ...makeScratch(), cwd: dir });
  await other.send({ type: "get_state" });
  expect(await pi.say("/worktree discard")).toMatch(/^Nothing was discarded: Pi \(pid \d+\) is at work/);
  await other.stop();
  await pi.say("/worktree exit keep");
  repo.git("worktree", "lock", dir);
  expect(await pi.say("/worktree discard work")).toMatch(/^Nothing was discarded: "work" is locked/);
  repo.git("worktree", "unlock", dir);
  const printed = await runPi({ scratch: repo, configured: true, args: ["/worktree discard work"] });
  expect([printed.stdout + printed.stderr, existsSync(dir)]).toEqual([expect.stringContaining("needs your yes"), true]);
  expect(await pi.say("/worktree discard work")).toContain("Its branch work stays");
});

test("one whose folder is gone comes back with what it had staged, also after the repository has moved", async () => {
  const { repo, pi, dir, git } = await withWork();
  git("add", "untracked");
  rmSync(dir, { recursive: true });
  expect(await pi.say("/worktree discard")).toContain('Discarded the worktree "work" and its branch');
  await pi.stop();
  collectGarbage(repo);
  const cwd = join(repo.root, "moved");
  renameSync(repo.cwd, cwd);
  await (await startIn({ ...repo, cwd })).say("/worktree restore work");
  expect(["committed", "untracked"].map((name) => contentOf(`${cwd}.worktrees`, "work", name))).toEqual(["1", "2"]);
});

test.each([
  ["discard", "before", "pack-objects"],
  ["discard", "before", "worktree remove"],
  ["discard", "after", "worktree remove"],
  ["discard", "after", "branch -D"],
  ["restore", "after", "branch --no-track"],
])("kill -9 in a %s, %s git %s, loses nothing and leaves nothing behind", async (command, when, step) => {
  const { repo, pi: first, dir } = await withWork();
  const before = stateOf(repo, dir);
  await first.say(command === "restore" ? "/worktree discard" : "/worktree exit keep");
  await first.stop();
  const bin = makeScratch({ git: false }).root;
  const real = `${findProgram(["git"])} "$@"`;
  const script = `#!/bin/sh\ncase " $* " in *" ${step} "*) ${when === "after" ? `${real};` : ""} kill -9 $PPID; exit;; esac\nexec ${real}\n`;
  writeFileSync(join(bin, "git"), script, { mode: 0o755 });
  const killed = await startIn(repo, { env: { PATH: `${bin}:${pathWith(process.execPath)}` } });
  killed.prompt(`/worktree ${command} work`).catch(() => {});
  await until(() => killed.child.signalCode);

  const pi = await startIn(repo);
  expect(await pi.say("/worktree list")).not.toContain("folder is gone");
  if (step !== "pack-objects") expect(await pi.say("/worktree restore work")).toMatch(/^Restored/);
  expect([stateOf(repo, dir), readdirSync(dirname(dir)), globSync(join(repo.agentDir, "belay/*/trash/*"))]).toEqual([
    before,
    ["work"],
    [],
  ]);
});

test("an entry lasts 14 days, and goes sooner only to make room, which the question says", async () => {
  const { repo, pi, asked } = await withWork();
  await pi.say("/worktree discard");
  const daysAgo = (days) => ({ at: Date.now() - days * 86_400_000 });
  editRecord(recordsOf(repo)[0], { ...daysAgo(13.9), bytes: 5 * 1024 ** 3 });
  expect(await pi.say("/worktree restore")).toMatch(/^work /);
  await pi.say("/worktree enter next");
  await pi.say("/worktree discard");
  expect([asked[1], recordsOf(repo).length]).toEqual([expect.stringContaining("deleted for good: work."), 1]);
  editRecord(recordsOf(repo)[0], daysAgo(14.1));
  await pi.say("/worktree list");
  expect(globSync(join(repo.agentDir, "belay/*/trash/*"))).toEqual([]);
});

onLinux("the agent can neither read nor delete the trash", async () => {
  const { repo, pi, dir } = await withWork();
  put(dir, { ".env": "KEY=hidden-value" });
  await pi.say("/worktree discard");
  const file = join(dirname(recordsOf(repo)[0]), "files/.env");
  const { results } = await pi.prompt("go", [
    call("read", { path: file }),
    call("bash", { command: `f=$(echo ${btoa(file)} | base64 -d); cat "$f"; rm "$f"` }),
  ]);
  expect([JSON.stringify(results).includes("hidden-value"), contentOf(file)]).toEqual([false, "KEY=hidden-value"]);
});

test.each(["exit", "remove", "merge", "prune"])(
  "%s keeps a hand-written file in dist, but no packages or caches",
  async (command) => {
    const repo = makeRepo(IGNORES);
    const pi = await startIn(repo);
    await pi.say("/worktree enter work");
    const dir = repo.tree("work");
    if (command === "merge") repo.commit(dir, { n: "x" });
    put(dir, {
      "dist/notes.md": "mine",
      "src/build/deep/b.sh": "too",
      "dist/node_modules/p/i.js": "",
      "target/CACHEDIR.TAG": "",
    });
    if (command === "prune") await pi.say("/worktree exit keep");
    expect(await pi.say(`/worktree ${command}`)).toMatch(
      /Removed.*\n\/worktree restore work brings back 2 ignored files in dist, src\/build, for 14 days. Not kept, .*: target, dist\/node_modules\.$/,
    );
    expect([existsSync(dir), await pi.say("/worktree restore work")]).toEqual([
      false,
      expect.stringMatching(/^Restored 2 ignored/),
    ]);
    expect([
      contentOf(dir, "dist/notes.md"),
      contentOf(dir, "src/build/deep/b.sh"),
      readdirSync(join(dir, "dist")),
    ]).toEqual(["mine", "too", ["notes.md"]]);
  },
);

test("of large build output the small files are kept, and restoring them overwrites nothing", async () => {
  const repo = makeRepo(IGNORES);
  const pi = await startIn(repo);
  const dir = repo.tree("work");
  await pi.say("/worktree enter work");
  put(dir, { "node_modules/p/i.js": "" });
  expect([await pi.say("/worktree exit"), recordsOf(repo)]).toEqual([expect.stringMatching(/its branch\.$/), []]);

  await pi.say("/worktree enter work");
  put(dir, { "dist/app.iso": "", "dist/notes.md": "old", "dist/other.md": "kept" });
  truncateSync(join(dir, "dist/app.iso"), 200 * 1024 ** 2);
  expect(await pi.say("/worktree exit")).toContain("Not kept, for lack of room: dist/app.iso.");
  await pi.say("/worktree enter work");
  put(dir, { "dist/notes.md": "new" });
  const said = await pi.say("/worktree restore work");
  expect(said).toMatch(/1 file came back, but .* has something else at dist\/notes.md/);
  const saved = /stay in (\S+)/.exec(said)[1];
  expect([contentOf(dir, "dist/notes.md"), contentOf(dir, "dist/other.md"), contentOf(saved, "dist/notes.md")]).toEqual(
    ["new", "kept", "old"],
  );
});

test("a subagent that wrote only to dist is not said to have changed nothing", async () => {
  const pi = await startIn(makeRepo(IGNORES));
  pi.model.child("Report", [call("write", { path: "dist/report.md", content: "found" })]);
  const { text } = await pi.use("subagent", { tasks: [{ agent: "worker", task: "Report" }], worktree: true });
  expect(text).toContain("/worktree restore report brings back 1 ignored file in dist");
  await pi.say("/worktree restore report");
  expect(contentOf(pi.tree("report"), "dist/report.md")).toBe("found");
});

test("where the folder is gone, discard still counts the commits that go with the branch", async () => {
  const { repo, pi, dir, asked } = await withWork();
  expect(await pi.say("/worktree exit")).toMatch(
    /merge work takes it,.*\n\/worktree discard work .* undone for 14 days/s,
  );
  rmSync(dir, { recursive: true });
  await pi.say("/worktree discard work");
  expect(asked[0]).toContain("The branch work is deleted.\nIt holds:\n- 1 commit that no other branch has\n");
  expect(await pi.say("/worktree restore")).toContain("\n  1 commit that no other branch has\n");
  collectGarbage(repo);
  await pi.say("/worktree restore work");
  expect(contentOf(dir, "committed")).toBe("1");
});

test.for([undefined, "elsewhere"])(
  "with lfs.storage %j, every version of an LFS file outlasts git lfs prune",
  async (storage) => {
    const repo = makeRepo();
    repo.git("lfs", "install", "--skip-repo");
    if (storage) repo.git("config", "lfs.storage", storage);
    repo.commit(repo.cwd, { ".gitattributes": "*.bin filter=lfs -text\n" });
    const { pi, dir, git } = await withWork(repo);
    for (const text of ["first", "tip"]) repo.commit(dir, { "b.bin": text });
    put(dir, { "b.bin": "staged" });
    git("add", "b.bin");
    put(dir, { "b.bin": "working" });
    await pi.say("/worktree discard");
    collectGarbage(repo);
    repo.git("lfs", "prune");
    expect(globSync(join(repo.cwd, ".git", storage ?? "lfs", "objects/*/*/*"))).toEqual([]);
    expect(await pi.say("/worktree restore work")).toMatch(/^Restored/);
    const versions = ["HEAD~:b.bin", "HEAD:b.bin", ":b.bin"].map((name) => git("cat-file", "--filters", name));
    expect([...versions, contentOf(dir, "b.bin")]).toEqual(["first", "tip", "staged", "working"]);
  },
);
