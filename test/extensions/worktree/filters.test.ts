import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { serve } from "../guard/guarded.ts";
import { client } from "../plan/review.ts";
import { makeRepo, put, startIn } from "./support.ts";

const ENCRYPTED = "\0GITCRYPT\0";
const text = (dir, path) => readFileSync(join(dir, path), "latin1");

function withCrypt() {
  const repo = makeRepo();
  repo.git("crypt", "init");
  repo.commit(repo.cwd, { ".gitattributes": "*.secret filter=git-crypt diff=git-crypt\n", "a.secret": "one\n" });
  return repo;
}

async function changedFiles(pi) {
  await pi.prompt("/diff");
  return (await client(await pi.url(/\/worktree\//)).state()).files.map(({ path }) => path);
}

test("with git-crypt unlocked, a worktree has the plain files, and what is merged from it is encrypted", async () => {
  const repo = withCrypt();
  const pi = await startIn(repo);
  expect(await pi.say("/worktree enter unused")).not.toContain("locked");
  expect(await pi.say("/worktree exit")).toContain("Removed");
  await pi.say("/worktree enter w");
  const command = "cat a.secret && echo two > a.secret && git commit -qam Two && echo new > b.secret";
  expect((await pi.prompt("go", [call("bash", { command })])).results[0].text).toBe("one\n");
  expect(await changedFiles(pi)).toEqual(["a.secret", "b.secret"]);
  expect(await pi.say("/worktree merge")).toMatch(/1 file added, 1 changed.*Removed the worktree "w" and its branch/s);
  for (const [path, plain] of Object.entries({ "a.secret": "two\n", "b.secret": "new\n" })) {
    expect(text(repo.cwd, path)).toBe(plain);
    expect(repo.git("cat-file", "blob", `main:${path}`).slice(0, 10)).toBe(ENCRYPTED);
  }
  expect([repo.git("status", "-s"), existsSync(join(repo.cwd, ".git/git-crypt/keys/default"))]).toEqual(["", true]);
});

test("with git-crypt locked, a worktree has the encrypted files and says so", async () => {
  const repo = withCrypt();
  repo.git("crypt", "lock");
  const pi = await startIn(repo);
  expect(await pi.say("/worktree enter w")).toContain("git-crypt is locked");
  expect(text(repo.tree("w"), "a.secret")).toBe(text(repo.cwd, "a.secret"));
  put(repo.tree("w"), { "b.txt": "b\n" });
  expect(await changedFiles(pi)).toEqual(["b.txt"]);
  expect(await pi.say("/worktree merge")).toMatch(/1 file added.*Removed/s);
});

test.each([
  ["beside the checkout", makeRepo, "../repo.worktrees"],
  ["inside the checkout", makeRepo, "deep/trees"],
  ["with git-crypt", withCrypt, "../repo.worktrees"],
])("a checkout that fails %s leaves no folder and no branch of its own", async (_name, make, dir) => {
  const repo = make();
  repo.git("branch", "old");
  repo.git("remote", "add", "origin", repo.cwd);
  repo.git("update-ref", "refs/remotes/origin/theirs", "HEAD");
  put(repo.cwd, { ".git/info/attributes": "*.txt filter=broken\n" });
  for (const [key, value] of Object.entries({ smudge: "false", clean: "cat", required: "true" }))
    repo.git("config", `filter.broken.${key}`, value);
  const state = () => [repo.git("for-each-ref"), repo.git("worktree", "list"), text(repo.cwd, ".git/config")];
  const before = state();
  const pi = await startIn(repo, { config: { worktree: { dir } } });
  for (const name of ["new", "old", "theirs"]) expect(await pi.say(`/worktree enter ${name}`)).toContain("broken");
  expect(state()).toEqual(before);
  expect([existsSync(repo.tree("")), existsSync(join(repo.cwd, "deep"))]).toEqual([false, false]);
});

test.each([[[]], [["--skip-smudge"]]])(
  "after git lfs install %j, a worktree has the local objects' content, names the rest, and downloads nothing",
  async (flags) => {
    const server = await serve();
    const repo = makeRepo({ ".lfsconfig": `[lfs]\nurl = http://${server.host}/lfs\n` });
    repo.git("lfs", "install", ...flags);
    repo.commit(repo.cwd, {
      "art/.gitattributes": "*.bin filter=lfs -text\n",
      "art/here.bin": "here\n",
      "art/far.bin": "far\n",
    });
    put(repo.cwd, { "art/far.bin": repo.git("cat-file", "blob", "HEAD:art/far.bin") });
    const id = createHash("sha256").update("far\n").digest("hex");
    rmSync(join(repo.cwd, ".git/lfs/objects", id.slice(0, 2), id.slice(2, 4), id));
    const pi = await startIn(repo);
    expect(await pi.say("/worktree enter w")).toContain("Only a pointer is here for 1 Git LFS file: art/far.bin.");
    const dir = repo.tree("w");
    expect([text(dir, "art/here.bin"), repo.git("-C", dir, "status", "-s"), server.seen]).toEqual(["here\n", "", []]);
  },
);
