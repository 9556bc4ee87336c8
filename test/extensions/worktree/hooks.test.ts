import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../../../scripts/paths.js";
import { call } from "../../support/model.ts";
import { startAnswering } from "./answering.ts";
import { makeRepo, put } from "./support.ts";

/** It refuses a TODO, formats what is staged, and tries to write beside the repository. */
const preCommit = (root) => `touch ${root}/escaped 2>/dev/null || true
if git diff --cached | grep -q '^+.*TODO'; then echo "lint: no TODO"; exit 1; fi
for file in $(git diff --cached --name-only --diff-filter=d -- src); do
  tr -s ' ' < $file > $file.new; mv $file.new $file; git add $file
done
`;

function withHusky(hooks = {}) {
  const repo = makeRepo();
  repo.commit(repo.cwd, { ".husky/pre-commit": preCommit(repo.root), ...hooks });
  const env = { PATH: process.env.PATH, HOME: repo.home };
  execFileSync(process.execPath, [join(checkout, "node_modules/husky/bin.js")], { cwd: repo.cwd, env });
  return { ...repo, hasEscaped: () => existsSync(join(repo.root, "escaped")) };
}

const commit = (text) => call("bash", { command: `echo '${text}' > src/b.txt; git add -A; git commit -qm B` });

test("Husky's hooks check the agent's commits in a worktree, confined, and do not keep it from being removed", async () => {
  const repo = withHusky();
  const pi = await startAnswering(repo);
  await pi.say("/worktree enter w");
  const { results } = await pi.prompt("go", [commit("TODO"), commit("a   b")]);
  expect(results.map(({ isError }) => isError)).toEqual([true, false]);
  expect(results[0].text).toContain("lint: no TODO");
  expect([repo.git("show", "w:src/b.txt"), repo.hasEscaped(), pi.asked]).toEqual(["a b\n", false, []]);
  expect(await pi.say("/worktree merge")).toContain('Removed the worktree "w"');
});

test("they check a subagent's commits, and those in a worktree that git made", async () => {
  const repo = withHusky();
  repo.git("worktree", "add", repo.tree("theirs"));
  const pi = await startAnswering(repo);
  const task = call("subagent", { agent: "worker", task: "write", worktree: true });
  await pi.prompt("go", [task, commit("TODO"), "refused", "end"]);
  expect(pi.model.requests[2].toolResults.at(-1)).toContain("lint: no TODO");
  await pi.say("/worktree enter theirs");
  expect((await pi.prompt("go", [commit("TODO")])).results[0].text).toContain("lint: no TODO");
});

test("a merge is refused with the hook's output and loses nothing, and then takes what the hook formatted", async () => {
  const repo = withHusky({ ".husky/commit-msg": `grep -q '^feat' "$1" || { echo "start with feat"; exit 1; }` });
  const pi = await startAnswering(repo);
  await pi.say("/worktree enter w");
  await pi.say("/worktree exit keep");
  const dir = repo.tree("w");
  put(dir, { "src/a.txt": "staged\n" });
  repo.git("-C", dir, "add", "-A");
  put(dir, { "src/a.txt": "edited\n", "src/b.txt": "TODO\n" });
  const state = () => [["for-each-ref"], ["status", "-s"], ["diff"]].map((args) => repo.git("-C", dir, ...args));
  const before = state();
  expect(await pi.say("/worktree merge w")).toMatch(/Nothing was merged: .*lint: no TODO.*still in/s);
  expect(state()).toEqual(before);

  put(dir, { "src/b.txt": "a   b\n" });
  expect(await pi.say("/worktree merge w")).toMatch(/start with feat.*"W".*\/worktree merge w -m <message>/s);
  put(dir, { "src/b.txt": "c   d\n" });
  expect(await pi.say("/worktree merge w -m feat: it's $B")).toMatch(/Merged w into main.*Removed the worktree/s);
  expect(readFileSync(join(repo.cwd, "src/b.txt"), "utf8")).toBe("c d\n");
  expect([repo.git("log", "-1", "--format=%s"), repo.hasEscaped()]).toEqual(["feat: it's $B\n", false]);
});

test("a file that a hook adds after the yes is not merged until the question has listed it", async () => {
  const repo = withHusky({ ".husky/pre-commit": "echo x > generated; git add generated" });
  const pi = await startAnswering(repo);
  await pi.say("/worktree enter w");
  put(repo.tree("w"), { "src/b.txt": "b\n" });
  expect(await pi.say("/worktree merge")).toContain("Nothing was merged: git's hooks changed generated.");
  expect(await pi.say("/worktree merge")).toContain("Merged w");
  expect(pi.asked.map((text) => text.includes("generated"))).toEqual([false, true]);
});

test("a file that the guard hides is committed as it is", async () => {
  const repo = withHusky();
  const pi = await startAnswering(repo, [], { config: { guard: { deny: { paths: ["README.md"] } } } });
  await pi.say("/worktree enter w");
  put(repo.tree("w"), { "src/b.txt": "b\n" });
  expect(await pi.say("/worktree merge")).toContain("1 file added");
  expect(repo.git("show", "main:README.md")).toBe("# Demo\n");
});

test("a commit that goes through the hooks is still signed, and its files still pass their filters", async () => {
  const repo = withHusky();
  const key = join(repo.home, ".ssh", "id");
  put(repo.home, { ".ssh/config": "" });
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  repo.git("crypt", "init");
  repo.git("lfs", "install", "--skip-repo");
  repo.commit(repo.cwd, { ".gitattributes": "*.secret filter=git-crypt\n*.bin filter=lfs\n" });
  const signing = { "gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": "true" };
  for (const setting of Object.entries(signing)) repo.git("config", ...setting);
  const pi = await startAnswering(repo, ["Yes", "Yes, once"]);
  await pi.say("/worktree enter w");
  put(repo.tree("w"), { "a.secret": "plain\n", "a.bin": "large\n" });
  expect(await pi.say("/worktree merge")).toContain("2 files added");
  const stored = ["main", "main:a.secret", "main:a.bin"].map((name) => repo.git("cat-file", "-p", name));
  expect(stored.join()).toMatch(/SSH SIGNATURE.*GITCRYPT.*git-lfs\.github/s);
  expect(readFileSync(join(repo.cwd, "a.bin"), "utf8")).toBe("large\n");
});

test("without a sandbox, a merge runs the hooks only after a yes of their own", async () => {
  const repo = withHusky();
  const pi = await startAnswering(repo, ["Yes", "No", "Yes", "Yes"], { config: { guard: { sandbox: "off" } } });
  await pi.say("/worktree enter w");
  put(repo.tree("w"), { "src/b.txt": "a   b\n" });
  expect(await pi.say("/worktree merge")).toContain("hooks were not approved");
  expect([pi.asked[1], repo.hasEscaped()]).toEqual([expect.stringContaining("There is no sandbox"), false]);
  expect(await pi.say("/worktree merge")).toContain("Merged w");
  expect([repo.git("show", "main:src/b.txt"), repo.hasEscaped()]).toEqual(["a b\n", true]);
});

test.each([
  [undefined, ".git/hooks", false],
  ["local hooks", "local hooks", false],
  [".git/hooks", ".git/hooks", true],
  ["~/hooks", "../home/hooks", false],
])("with core.hooksPath %j, the hook in %s checks a merge", async (setting, folder, isToldOf) => {
  const repo = makeRepo({ ".gitignore": "local hooks/\n" });
  put(repo.cwd, { [`${folder}/pre-commit`]: "#!/bin/sh\necho not today; exit 1\n" });
  chmodSync(join(repo.cwd, folder, "pre-commit"), 0o755);
  if (setting) repo.git("config", "core.hooksPath", setting);
  const pi = await startAnswering(repo);
  expect((await pi.say("/worktree enter w")).includes("does not run the hooks")).toBe(isToldOf);
  put(repo.tree("w"), { "src/b.txt": "b\n" });
  expect(await pi.say("/worktree merge")).toContain("not today");
});

test.each([
  [{ ".husky/commit-msg": "exit 1" }, true],
  [{}, false],
])("with Husky and %j, the question of a squash says that no hook checks its message: %j", async (hooks, isSaid) => {
  const repo = withHusky(hooks);
  const pi = await startAnswering(repo, ["No"]);
  await pi.say("/worktree enter w");
  put(repo.tree("w"), { "src/b.txt": "b\n" });
  await pi.say("/worktree merge --squash");
  expect(pi.asked[0].includes("No hook checks the squash commit's message")).toBe(isSaid);
});
