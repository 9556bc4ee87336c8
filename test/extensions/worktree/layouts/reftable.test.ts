import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { newGit } from "../../../../scripts/runtimes.js";
import { defer } from "../../../support/cleanup.ts";
import { until } from "../../../support/wait.ts";
import { client } from "../../plan/review.ts";
import { makeRepo, put, startIn } from "../support.ts";
import { pathsIn, review } from "./support.ts";

const withNewGit = test.runIf(existsSync(newGit));

async function startWithReftable() {
  const repo = makeRepo();
  const cwd = join(repo.root, "table");
  const PATH = [dirname(newGit), dirname(process.execPath), process.env.PATH].join(":");
  const git = (...args) =>
    execFileSync(newGit, args, { cwd: repo.root, env: { PATH, HOME: repo.home }, encoding: "utf8", stdio: "pipe" });
  git("clone", "--ref-format=reftable", repo.cwd, cwd);
  const pi = await startIn({ ...repo, cwd }, { env: { PATH } });
  return { ...pi, git, fix: join(repo.root, "table.worktrees/fix") };
}

withNewGit("with reftable a session shows its branch, and a worktree is committed in and merged", async () => {
  const pi = await startWithReftable();
  expect(await pi.say("/sessions")).toContain("branch main");
  await pi.prompt("/worktree enter fix");
  expect(await pi.say("/sessions")).toContain("branch fix");
  const { isError } = await pi.use("bash", { command: "echo b > b.txt && git add -A && git commit -qm Fix" });
  expect(isError).toBe(false);
  expect(await pathsIn(await review(pi))).toEqual(["b.txt"]);
  expect(await pi.say("/worktree merge")).toContain("Merged fix into main");
  expect(existsSync(pi.fix)).toBe(false);
  pi.git("-C", pi.cwd, "switch", "--detach");
  expect(await pi.say("/sessions")).not.toContain("branch");
});

withNewGit("with reftable a page follows a move of HEAD that touches no file", async () => {
  const pi = await startWithReftable();
  await pi.prompt("/worktree enter fix");
  await pi.prompt("/browse");
  const browser = client(await pi.url(/\/files\//));
  const stop = new AbortController();
  defer(() => stop.abort());
  const events = await fetch(`${browser.url}events`, stop);
  defer(() => events.body.cancel().catch(() => {}));
  put(pi.fix, { "b.txt": "b" });
  await until(async () => (await browser.get("status")).changes.length === 1);
  for (const branch of ["one", "two"]) {
    pi.git("-C", pi.fix, "branch", "-m", branch);
    await until(async () => (await browser.get("status")).branch === branch);
  }
});

withNewGit("with reftable a cherry-pick that is under way is seen", async () => {
  const pi = await startWithReftable();
  await pi.prompt("/worktree enter fix");
  expect(await pi.say("/worktree list")).not.toContain("under way");
  expect(() => pi.git("-C", pi.fix, "cherry-pick", "HEAD")).toThrow();
  expect(await pi.say("/worktree list")).toContain("cherry-pick under way");
});
