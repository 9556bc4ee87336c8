import { expect, test } from "vitest";
import { openPage } from "../../../support/browser.ts";
import { makeRepo, put, startIn } from "../support.ts";
import { pathsIn, review } from "./support.ts";

const THEIRS = { "src/a.txt": "theirs\n", "theirs.txt": "t\n", "edited.txt": "t\n" };

test("while a worktree merges its target, /diff lists its own files and the conflicts", async () => {
  const repo = makeRepo();
  const pi = await startIn(repo);
  await pi.prompt("/worktree enter fix");
  const dir = repo.tree("fix");
  repo.commit(dir, { "src/a.txt": "ours\n", "ours.txt": "o\n" });
  repo.commit(repo.cwd, THEIRS);
  expect(() => repo.git("-C", dir, "merge", "main")).toThrow();
  put(dir, { "edited.txt": "mended\n" });
  const owner = await review(pi);
  expect((await owner.state()).files.map(({ path, kind }) => [path, kind])).toEqual([
    ["src/a.txt", "conflicted"],
    ["edited.txt", "modified"],
    ["ours.txt", "added"],
  ]);
  repo.commit(dir, { "src/a.txt": "both\n" });
  expect(await pathsIn(owner)).toEqual(["src/a.txt", "edited.txt", "ours.txt"]);
});

test("in any other merge, what only the other side changed is left out and counted, unless a base is given", async () => {
  const repo = makeRepo({ "dropped.txt": "d\n", "old.txt": "moved\n" });
  repo.git("switch", "-c", "other");
  repo.git("rm", "dropped.txt");
  repo.git("mv", "old.txt", "new.txt");
  repo.commit(repo.cwd, THEIRS);
  repo.git("switch", "main");
  repo.commit(repo.cwd, { "src/a.txt": "ours\n" });
  expect(() => repo.git("merge", "other")).toThrow();
  put(repo.cwd, { "edited.txt": "mended\n" });
  const pi = await startIn(repo);
  expect(await pi.say("/diff")).toContain("3 files that the merge brings in");
  const owner = await review(pi);
  expect(await pathsIn(owner)).toEqual(["src/a.txt", "edited.txt"]);
  await (await openPage(owner.url)).getByText("A merge is under way").waitFor();
  // Taking the other side's version drops ours, which is worth a look.
  repo.git("checkout", "other", "--", "src/a.txt");
  expect(await pathsIn(await review(pi))).toEqual(["src/a.txt", "edited.txt"]);
  expect(await pathsIn(await review(pi, "/diff HEAD"))).toHaveLength(5);
});
