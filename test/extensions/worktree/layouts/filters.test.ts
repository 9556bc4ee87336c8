import { existsSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage } from "../../../support/browser.ts";
import { isLinux } from "../../../support/platform.ts";
import { client } from "../../plan/review.ts";
import { delegate } from "../../subagent/support.ts";
import { makeRepo, put, startIn } from "../support.ts";
import { bash, pathsIn, review } from "./support.ts";

function makeLfsRepo() {
  const repo = makeRepo();
  repo.git("lfs", "install");
  repo.git("lfs", "track", "*.bin");
  repo.commit(repo.cwd, { "a.bin": "\0one", "same.bin": "\0same", "gone.bin": "\0gone" });
  return repo;
}

/** Git runs the clean filter on a file whose time differs from the index's. */
const touch = (file) => utimesSync(file, 1, 1);
const stored = (repo) => readdirSync(join(repo.cwd, ".git/lfs"), { recursive: true }).sort();

test("with Git LFS a worktree is reviewed, listed, merged and cleaned up, and reading stores nothing", async () => {
  const repo = makeLfsRepo();
  const pi = await startIn(repo);
  await pi.prompt("/worktree enter unused");
  touch(join(repo.tree("unused"), "same.bin"));
  expect(await pi.say("/diff")).toContain("No changes yet");
  await pi.prompt("/worktree exit");
  expect(existsSync(repo.tree("unused"))).toBe(false);

  await pi.prompt("/worktree enter art");
  const before = stored(repo);
  put(repo.tree("art"), { "a.bin": "\0".repeat(3000), "src/a.txt": "one\n2\nthree\n" });
  rmSync(join(repo.tree("art"), "gone.bin"));
  touch(join(repo.tree("art"), "same.bin"));
  expect(await pi.say("/worktree list")).toContain("3 uncommitted files");
  const owner = await review(pi);
  expect((await owner.state()).files.map(({ path, added }) => [path, added])).toEqual([
    ["src/a.txt", 1],
    ["a.bin", undefined],
    ["gone.bin", undefined],
  ]);
  expect((await owner.get("file?path=a.bin")).diff).toEqual({ kind: "lfs", before: 4, after: 3000 });
  expect((await owner.get("file?path=gone.bin")).diff).toEqual({ kind: "lfs", before: 5 });
  const page = await openPage(owner.url);
  await page.getByText(/in Git LFS.*from 4 .* to [23]/).waitFor();
  expect(stored(repo)).toEqual(before);

  expect(await pi.say("/worktree merge")).toContain("Merged art into main");
  expect(repo.git("lfs", "fsck")).toContain("OK");
  expect(repo.git("cat-file", "--filters", "HEAD:a.bin")).toHaveLength(3000);
});

test("the file browser shows a changed LFS file, also where lfs.storage lies outside the repository", async () => {
  const repo = makeLfsRepo();
  repo.git("config", "lfs.storage", join(repo.home, "large"));
  put(repo.cwd, { "a.bin": "\0two" });
  const pi = await startIn(repo);
  await pi.prompt("/browse");
  const browser = client(await pi.url(/\/files\//));
  expect(await browser.get("status")).toMatchObject({ changes: [{ path: "a.bin", kind: "modified" }] });
  expect(await browser.get("diff?path=a.bin")).toMatchObject({ kind: "lfs", before: 4, after: 4 });
  expect(existsSync(join(repo.home, "large"))).toBe(false);
});

test.for(["sandbox", "readers", "git"])("with plan.shell %j, git diff reads an LFS file", async (shell) => {
  const repo = makeLfsRepo();
  put(repo.cwd, { "a.bin": "\0longer" });
  const before = stored(repo);
  const pi = await startIn(repo, { args: ["--belay-plan"], config: { plan: { shell } } });
  expect(await pi.use("bash", { command: "git diff" })).toMatchObject({
    isError: false,
    text: expect.stringContaining("+size 7"),
  });
  expect(stored(repo)).toEqual(before);
});

test.for(["sandbox", "readers"])("with plan.shell %j, a read-only subagent's git diff reads one", async (shell) => {
  const repo = makeLfsRepo();
  put(repo.cwd, { "a.bin": "\0longer" });
  const pi = await startIn(repo, { config: { plan: { shell } } });
  const child = pi.model.child("#1", [bash("git diff")]);
  await pi.prompt("go", [delegate("reviewer", "#1")]);
  expect(child.requests[1].toolResults[0]).toContain("+size 7");
});

const USERS = { root: 0, "another user": 1000 };

test.runIf(isLinux).for(Object.keys(USERS))(
  "for %s, any clean filter may write in git's folder, which keeps nothing, and nowhere else",
  async (user) => {
    const repo = makeRepo({ ".gitattributes": "*.txt filter=cached\n" });
    const traces = [".git/cache", ".git/hooks/pre-commit", ".git/objects/ran", ".git/refs/ran", "ran", "../ran"];
    const clean = `mkdir -p .git/cache && tee .git/cache/last && (touch ${traces.join(" ")} 2>/dev/null; true)`;
    repo.git("config", "filter.cached.clean", clean);
    repo.git("config", "filter.cached.required", "true");
    put(repo.cwd, { "src/a.txt": "one\n2\nthree\n" });
    const id = USERS[user];
    const through = id === process.getuid() ? [] : ["unshare", `--map-user=${id}`, `--map-group=${id}`];
    const pi = await startIn(repo, { through, args: ["--belay-plan"], config: { plan: { shell: "readers" } } });
    expect(await pathsIn(await review(pi))).toEqual(["src/a.txt"]);
    expect((await pi.use("bash", { command: "git diff" })).text).toContain("+2");
    expect(traces.filter((path) => existsSync(join(repo.cwd, path)))).toEqual([]);
  },
);
