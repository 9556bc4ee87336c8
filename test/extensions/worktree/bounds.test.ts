import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { makeRepo, put, startIn } from "./support.ts";

test("in a real Pi the bounds hold without the guard, and even once .git is gone", async () => {
  const repo = makeRepo();
  const pi = await startIn(repo, { config: { disabled: ["guard"], guard: { blockReadEscapes: true } } });
  await pi.say("/worktree enter own");
  symlinkSync(repo.cwd, join(repo.tree("own"), "door"));
  const refused = [
    call("write", { path: join(repo.cwd, "f"), content: "" }),
    call("edit", { path: "./door/README.md", edits: [{ oldText: "Demo", newText: "x" }] }),
    call("read", { path: "door/README.md" }),
    call("read_doc", { path: "../../repo/README.md" }),
    call("bash", { command: "cd door && echo x > f" }),
  ];
  const allowed = [
    call("write", { path: join(repo.root, "note"), content: "" }),
    call("read", { path: "README.md" }),
    call("bash", { command: `node -e 'require("fs").rmSync(".gi" + "t")'` }),
  ];
  const { results } = await pi.prompt("go", [...refused, ...allowed, refused[0]]);
  expect(results.map(({ text }) => /^Refused: .*outside this worktree/.test(text))).toEqual([
    true,
    true,
    true,
    true,
    true,
    false,
    false,
    false,
    true,
  ]);
  expect([existsSync(join(repo.tree("own"), ".git")), repo.git("status", "--porcelain")]).toEqual([false, ""]);
});

test("the sandbox stops what the rule cannot see, and a denied path is denied in every checkout", async () => {
  const repo = makeRepo({ ".worktreeinclude": ".env\n" });
  put(repo.cwd, { ".env": "the secret" });
  const pi = await startIn(repo, { config: { guard: { deny: { paths: [join(repo.cwd, ".env")] } } } });
  await pi.say("/worktree enter own");
  const { results } = await pi.prompt("go", [
    call("bash", { command: `node -e 'require("fs").writeFileSync("${repo.cwd}/f", "")'` }),
    call("read", { path: ".env" }),
    call("bash", { command: "echo x > f && git add f && git commit -qm x && git status --porcelain" }),
  ]);
  expect(results.map(({ isError }) => isError)).toEqual([true, true, false]);
  expect([results[1].text, repo.git("status", "--porcelain")]).toEqual([expect.stringContaining("guard.deny"), ""]);
});
