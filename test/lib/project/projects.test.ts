import { hash } from "node:crypto";
import { mkdirSync, symlinkSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { Projects } from "../../../lib/project/projects.ts";
import { canMount, diskThatIgnoresCase } from "../../support/disks.ts";
import { put } from "../../support/files.ts";
import { makeScratch } from "../../support/scratch.ts";
import { until } from "../../support/wait.ts";
import { copy, gitInit, move, remove } from "./folders.ts";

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
