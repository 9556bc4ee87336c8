import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeScratch } from "../../support/scratch.ts";
import { makeProject, picture, put, startRewinding, storeOf, write } from "./support.ts";

async function expectBack(scratch, command, options = {}) {
  const dir = options.dir ?? scratch.cwd;
  const before = picture(dir);
  const pi = await startRewinding(scratch, options);
  await pi.run(command);
  expect(picture(dir)).not.toEqual(before);
  await pi.rewind();
  expect([picture(dir), pi.asked.length]).toEqual([before, 1]);
}

test("bytes come back as they were on disk, whatever .gitattributes says", async () => {
  const scratch = makeProject({
    ".gitattributes": "*.txt text eol=crlf\n*.c ident\n*.up filter=up\n*.u16 working-tree-encoding=UTF-16\n",
  });
  scratch.git("config", "filter.up.clean", "tr a-z A-Z");
  scratch.git("lfs", "install", "--local");
  scratch.git("lfs", "track", "*.bin");
  const u16 = Buffer.from("\ufeffhé\n", "utf16le");
  put(scratch.cwd, {
    "d/a.txt": "a\r\nb\n",
    "d/a.c": "$Id: old $\n",
    "d/a.up": "lower\n",
    "d/a.u16": u16,
    "d/a.bin": "\0big",
  });
  scratch.git("add", "-A");
  scratch.git("commit", "-qm", "Filtered");
  await expectBack(scratch, "rm -r d");
});

test("it works outside git, with no question", async () => {
  const scratch = makeScratch({ git: false });
  put(scratch.cwd, { "a/b": "1", ".env": "2" });
  await expectBack(scratch, "rm -rf ./* .env");
});

test("it works with the guard off, and in a repository with SHA-256 ids", async () => {
  const scratch = makeScratch({ git: false });
  scratch.git("init", "--object-format=sha256");
  scratch.git("add", "-A");
  await expectBack(scratch, "rm README.md", { config: { disabled: ["guard"] } });
  expect(existsSync(join(storeOf(scratch), "copies"))).toBe(false);
});

test("from a subfolder it covers the whole checkout", async () => {
  const scratch = makeProject();
  await expectBack({ ...scratch, cwd: join(scratch.cwd, "src") }, "rm ../README.md a.ts", { dir: scratch.cwd });
});

test("submodules and nested repositories are covered, and no .git is renamed or changed", async () => {
  const scratch = makeProject();
  scratch.git("-c", "protocol.file.allow=always", "submodule", "add", makeProject().cwd, "sub");
  scratch.git("clone", "-q", ".", "nested");
  put(scratch.cwd, { "sub/src/a.ts": "edited\n", "nested/new": "1" });
  const repositories = () => [".git", "nested/.git"].map((path) => picture(join(scratch.cwd, path)));
  const before = repositories();
  await expectBack(scratch, "rm -r sub/src nested/src nested/new");
  expect(repositories()).toEqual(before);
});

test("a submodule that was deleted whole is one again", async () => {
  const scratch = makeProject();
  scratch.git("-c", "protocol.file.allow=always", "submodule", "add", makeProject().cwd, "sub");
  scratch.git("commit", "-qm", "Sub");
  const pi = await startRewinding(scratch);
  await pi.run("rm -rf sub");
  await pi.rewind();
  expect([scratch.git("status", "-s"), scratch.git("-C", "sub", "rev-parse", "--show-prefix")]).toEqual(["", "\n"]);
});

test("in a worktree it takes back that worktree's files, and names the checkout of the others", async () => {
  const pi = await startRewinding();
  await pi.prompt("In main", [write("src/a.ts", "main\n")]);
  await pi.say("/worktree enter w");
  const { results } = await pi.run("rm -r src; pwd");
  await pi.rewind();
  expect([pi.git("-C", results[0].text.trim(), "status", "-s"), pi.text("src/a.ts")]).toEqual(["", "main\n"]);
  expect(await pi.rewind()).toContain(`It changed files in ${pi.cwd}: rewind there`);
  await pi.say("/worktree exit");
  await pi.rewind();
  expect(pi.text("src/a.ts")).toBe("a\n");
});

test("in the home folder it takes no snapshot, says so, and covers the files that a call names", async () => {
  const scratch = makeScratch();
  put(scratch.home, { "Documents/diary": "private words\n", "todo.txt": "old\n" });
  const pi = await startRewinding({ ...scratch, cwd: scratch.home });
  const { notices } = await pi.prompt("go", [write("todo.txt", "new\n")]);
  expect(notices.join()).toContain("cover only the files that a call names");
  expect(() => execFileSync("grep", ["-rE", "private words|diary", storeOf(pi)])).toThrow();
  await pi.rewind();
  expect(pi.text("todo.txt")).toBe("old\n");
});

test("a file that git tracks inside node_modules is covered, and the packages beside it are not copied", async () => {
  const scratch = makeProject({ "node_modules/patched/index.js": "tracked\n" });
  put(scratch.cwd, { "node_modules/patched/index.js": "edited\n", "node_modules/other/index.js": "a package\n" });
  const pi = await startRewinding(scratch);
  await pi.run("git reset -q --hard");
  await pi.rewind();
  expect(pi.text("node_modules/patched/index.js")).toBe("edited\n");
  expect(() => execFileSync("grep", ["-r", "a package", storeOf(pi)])).toThrow();
});
