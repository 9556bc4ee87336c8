import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findCheckout } from "../../../../lib/git/checkout.ts";
import { findProgram } from "../../../../scripts/paths.js";
import { until } from "../../../support/wait.ts";
import { client } from "../../plan/review.ts";
import { makeRepo, put, startIn } from "../support.ts";
import { bash, pathsIn, review, whereIs } from "./support.ts";

const declining = { onDialog: () => ({ confirmed: false }) };
const subject = (repo, dir) => repo.git("-C", dir, "log", "-1", "--format=%s").trim();

function cloneApart() {
  const repo = makeRepo();
  const [cwd, gitDir] = [join(repo.root, "app"), join(repo.root, "store.git")];
  repo.git("clone", `--separate-git-dir=${gitDir}`, ".", cwd);
  return { ...repo, cwd, gitDir };
}

/** Tries to change the hooks and the config in `gitDir`, in a script that the guard does not read. */
async function expectProtected(pi, gitDir) {
  const config = readFileSync(join(gitDir, "config"), "utf8");
  const script = [
    `echo ran > ${gitDir}/hooks/pre-commit`,
    `git config --file ${gitDir}/config core.pager ran`,
    `mv ${gitDir} ${gitDir}-old`,
    `mv ${gitDir}/worktrees ${gitDir}/old`,
  ];
  put(pi.cwd, { "try.sh": script.join("\n") });
  const written = ["hooks/pre-push", "modules/new/config"].map((path) => join(gitDir, path));
  await pi.prompt("go", [bash("sh try.sh")]);
  for (const path of written) await pi.use("write", { path, content: "ran" });
  const traces = [...written, join(gitDir, "hooks/pre-commit"), join(gitDir, "old"), `${gitDir}-old`];
  expect(traces.filter((path) => existsSync(path))).toEqual([]);
  expect(readFileSync(join(gitDir, "config"), "utf8")).toBe(config);
}

test("in a --separate-git-dir clone the agent commits, and git's hooks and config stay protected", async () => {
  const repo = cloneApart();
  const pi = await startIn(repo, declining);
  await pi.use("bash", { command: "echo b > b.txt && git add -A && git commit -qm Mine && echo c > c.txt" });
  expect(subject(repo, repo.cwd)).toBe("Mine");
  expect(await pathsIn(await review(pi))).toEqual(["c.txt"]);
  repo.git("-C", repo.cwd, "worktree", "add", "../other");
  await expectProtected(pi, repo.gitDir);
});

test("a worktree of a --separate-git-dir clone is merged back into it, also after the checkout has moved", async () => {
  const first = cloneApart();
  await (await startIn(first)).stop();
  const repo = { ...first, cwd: join(first.root, "moved") };
  renameSync(first.cwd, repo.cwd);
  const pi = await startIn(repo);
  await pi.prompt("/worktree enter fix");
  expect(await whereIs(pi)).toBe(join(repo.root, "moved.worktrees/fix"));
  await pi.use("bash", { command: "echo b > b.txt && git add -A && git commit -qm Fix" });
  expect(await pi.say("/worktree merge")).toContain(`Back in the main checkout: ${repo.cwd}`);
  expect(readFileSync(join(repo.cwd, "b.txt"), "utf8")).toBe("b\n");
});

test("a .git file that names another checkout's separate repository is not believed", () => {
  const { root, cwd, gitDir } = cloneApart();
  put(root, { "written/.git": `gitdir: ${gitDir}\n` });
  mkdirSync(join(root, "linked"));
  symlinkSync(join(cwd, ".git"), join(root, "linked/.git"));
  expect(["written", "linked"].map((name) => findCheckout(join(root, name))?.git)).toEqual([undefined, undefined]);
  expect(findCheckout(cwd)?.git).toEqual({ dir: gitDir, common: gitDir });
});

test("a repository that was moved out of its checkout counts once the person has said that it is the checkout's", async () => {
  const repo = makeRepo();
  const gitDir = join(repo.root, "store.git");
  repo.git("init", `--separate-git-dir=${gitDir}`);
  const commit = { command: "git commit -q --allow-empty -m Mine" };
  const doubting = await startIn(repo, declining);
  expect(await doubting.say("/diff")).toContain(`leads to ${gitDir}`);
  expect((await doubting.use("worktree", { action: "enter" })).dialogs).toEqual([]);
  expect((await doubting.use("bash", commit)).isError).toBe(true);
  await doubting.stop();

  const agreeing = await startIn(repo);
  expect(await agreeing.say("/diff")).toContain("No changes yet");
  expect((await agreeing.use("bash", commit)).isError).toBe(false);
  expect(findCheckout(repo.cwd)?.git?.dir).toBe(gitDir);
});

/** `proj/<name>` is a bare repository, with the worktrees `main` and `develop` beside it. */
function makeBare(name) {
  const repo = makeRepo();
  const proj = join(repo.root, "proj");
  repo.git("clone", "--bare", ".", join(proj, name));
  if (name === ".bare") put(proj, { ".git": "gitdir: ./.bare\n" });
  repo.git("-C", join(proj, name), "worktree", "add", "../main", "main");
  repo.git("-C", join(proj, name), "worktree", "add", "../develop");
  return { ...repo, proj };
}

test.for([".bare", ".git", "proj.git"])(
  "with a bare %s, exit and merge return to where they came from",
  async (name) => {
    const repo = makeBare(name);
    const cwd = join(repo.proj, "develop/src");
    const pi = await startIn({ ...repo, cwd });
    await pi.prompt("/worktree enter unused");
    const unused = await whereIs(pi);
    expect(await pi.say("/worktree exit")).toContain(`Back in the worktree "develop": ${cwd}`);
    expect(existsSync(unused)).toBe(false);

    await pi.prompt("/worktree enter fix");
    const fix = await whereIs(pi);
    await pi.use("bash", { command: "echo b > b.txt && git add -A && git commit -qm Fix" });
    expect(await pi.say("/worktree merge")).toContain("Merged fix into develop");
    expect([await whereIs(pi), existsSync(fix), existsSync(join(cwd, "b.txt"))]).toEqual([cwd, false, true]);
  },
);

test("a conversation that began in a bare repository's worktree goes on where that was merged to", async () => {
  const repo = makeBare("proj.git");
  const pi = await startIn({ ...repo, cwd: join(repo.proj, "develop") });
  await pi.use("write", { path: "b.txt", content: "b" });
  await pi.prompt("/worktree merge");
  expect(await whereIs(pi)).toBe(join(repo.proj, "main"));
  const inMain = await startIn({ ...repo, cwd: join(repo.proj, "main") });
  expect(await inMain.say("/worktree exit")).toContain("no main checkout");
  expect(await (await startIn({ ...repo, cwd: join(repo.proj, "proj.git") })).say("/diff")).toContain("is a bare repo");
});

test("a worktree inside its bare repository is ordinary files, for tools, jobs and the file browser", async () => {
  const repo = makeBare("proj.git");
  const cwd = join(repo.proj, "proj.git/inner");
  repo.git("-C", dirname(cwd), "worktree", "add", cwd);
  const pi = await startIn({ ...repo, cwd }, declining);
  expect(await pi.use("write", { path: "src/config", content: "c" })).toMatchObject({ isError: false, dialogs: [] });
  await pi.use("bash", { command: "(until [ -e go ]; do sleep 0.1; done; touch done) >/dev/null 2>&1 &" });
  await pi.use("bash", { command: "git add -A && git commit -qm Mine && touch go" });
  await until(() => existsSync(join(cwd, "done")));
  expect(subject(repo, cwd)).toBe("Mine");
  await pi.prompt("/browse");
  expect(await client(await pi.url(/\/files\//)).get("file?path=src/config")).toMatchObject({ kind: "source" });
});

test("the folder that holds .bare leads to its worktrees and back, and its repository stays protected", async () => {
  const repo = makeBare(".bare");
  put(repo.proj, { "develop/b.txt": "b" });
  const pi = await startIn({ ...repo, cwd: repo.proj }, declining);
  expect(await pathsIn(await review(pi))).toEqual(["b.txt"]);
  await pi.prompt("/browse");
  expect(await client(await pi.url(/\/files\//)).get("status")).toSatisfy(
    ({ tracked, failure }) => !tracked && !failure,
  );
  await pi.prompt("/worktree enter fix");
  expect(await whereIs(pi)).toBe(join(repo.root, "proj.worktrees/fix"));
  await pi.prompt("/worktree exit");
  expect(await whereIs(pi)).toBe(repo.proj);
  await expectProtected(pi, join(repo.proj, ".bare"));
});

test("in a folder of several repositories /diff opens the one with changes, or offers them", async () => {
  const repo = makeRepo();
  const cwd = join(repo.root, "all");
  const names = ["api", "libs/my ui", "quiet", "node_modules/dep"];
  for (const name of names) repo.git("clone", ".", join(cwd, name));
  const offered = [];
  const onDialog = ({ options }) => ({ value: offered.push(options) && options[1] });
  const pi = await startIn({ ...repo, cwd }, { onDialog });
  put(cwd, { "api/a.txt": "a", "node_modules/dep/d.txt": "d" });
  expect(await pi.say("/diff")).toContain("api: 1 changed file");
  put(cwd, { "libs/my ui/u.txt": "u", "libs/my ui/v.txt": "v" });
  expect(await pathsIn(await review(pi))).toEqual(["u.txt", "v.txt"]);
  expect(offered).toEqual([["api (1 uncommitted file)", "libs/my ui (2 uncommitted files)", "quiet (clean)"]]);
  expect(await pathsIn(await review(pi, "/diff quiet HEAD~1"))).toEqual(["src/a.txt", ".gitignore"]);
  expect(await pathsIn(await review(pi, "/diff 'libs/my ui'"))).toEqual(["u.txt", "v.txt"]);
  expect(await pi.say("/worktree enter")).toMatch(/holds some: api, quiet, libs\/my ui\. Start Pi in one/);

  const dismissing = await startIn({ ...repo, cwd }, { onDialog: () => ({ cancelled: true }) });
  expect(await dismissing.say("/diff")).toBe("No checkout was picked.");
  expect(dismissing.events.filter(({ notifyType }) => notifyType === "error")).toEqual([]);

  for (const name of names) rmSync(join(cwd, name), { recursive: true });
  expect(await pi.say("/diff")).toContain("git init");
});

const SAFE = {
  GIT_CONFIG_COUNT: () => ({
    GIT_CONFIG_COUNT: "3",
    GIT_CONFIG_KEY_0: "safe.directory",
    GIT_CONFIG_VALUE_0: "*",
    GIT_CONFIG_KEY_1: "credential.helper",
    GIT_CONFIG_VALUE_1: "store",
    GIT_CONFIG_KEY_2: "http.proxy",
    GIT_CONFIG_VALUE_2: "http://me:hunter2hunter2@127.0.0.1:9",
  }),
  GIT_CONFIG_PARAMETERS: () => ({ GIT_CONFIG_PARAMETERS: "'safe.directory'='*'" }),
  GIT_CONFIG_GLOBAL: (file) => ({ GIT_CONFIG_GLOBAL: file }),
  GIT_CONFIG_SYSTEM: (file) => ({ GIT_CONFIG_SYSTEM: file }),
};

/** A Pi whose git takes every repository for another user's. */
function startAsStranger(variables) {
  const repo = makeRepo();
  put(repo.home, {
    "bin/git": `#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec ${findProgram(["git"])} "$@"\n`,
    safe: "[safe]\ndirectory = *\n[include]\npath = .gitconfig\n",
  });
  chmodSync(join(repo.home, "bin/git"), 0o755);
  const PATH = [join(repo.home, "bin"), dirname(process.execPath), process.env.PATH].join(":");
  return startIn(repo, { env: { PATH, ...variables(join(repo.home, "safe")) } });
}

test.for(Object.keys(SAFE))("safe.directory in %s reaches the pack's git", async (name) => {
  const pi = await startAsStranger(SAFE[name]);
  expect(await pi.say("/worktree enter fix")).toContain("In the worktree");
  const { text } = await pi.use("bash", { command: "echo b > b.txt; git status --short; env" });
  expect(text).toContain("?? b.txt");
  expect(text).not.toContain("hunter2");
  expect(await pathsIn(await review(pi))).toEqual(["b.txt"]);
  expect(await pi.say("/worktree merge")).toContain("Merged fix into main");
});

test("without safe.directory git's refusal stands, and GIT_DIR does not redirect the pack's git", async () => {
  expect(await (await startAsStranger(() => ({}))).say("/diff")).toMatch(/^Another user owns .*safe\.directory/);
  const [repo, other] = [makeRepo(), makeRepo({ "other.txt": "" })];
  const pi = await startIn(repo, { env: { GIT_DIR: join(other.cwd, ".git") } });
  expect(await pi.say("/diff")).toContain("No changes yet");
});
