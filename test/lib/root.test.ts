import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findRoot } from "../../lib/root.ts";
import { makeScratch } from "../support/scratch.ts";

test("a repository's subfolders, worktrees and links share its state, and no other folder does", () => {
  const { cwd, root, home, git } = makeScratch();
  mkdirSync(join(cwd, "src"));
  git("worktree", "add", "--quiet", join(root, "beside"));
  symlinkSync(cwd, join(root, "link"));
  const { repo } = findRoot(cwd);
  expect(repo).toMatch(/^repo-\w{10}$/);
  for (const dir of ["repo/src", "beside", "link"]) expect(findRoot(join(root, dir)).repo).toBe(repo);
  for (const dir of [home, makeScratch().cwd]) expect(findRoot(dir).repo).not.toBe(repo);
});
