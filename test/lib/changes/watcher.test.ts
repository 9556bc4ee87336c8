import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TreeWatcher } from "../../../lib/changes/watcher.ts";
import { defer } from "../../support/cleanup.ts";
import { onLinux } from "../../support/platform.ts";
import { until } from "../../support/wait.ts";
import { makeTree, watchesOf } from "./tree.ts";

function follow(tree, maxFolders) {
  const updates = [];
  const watcher = new TreeWatcher(tree.reader, maxFolders);
  const stop = watcher.listen((update) => updates.push(update));
  defer(stop);
  /** Does `act`, and waits for an update that names the path or passes the check. */
  const after = (act, wanted) => {
    const from = updates.length;
    act();
    const matches = typeof wanted === "string" ? ({ paths }) => paths.includes(wanted) : wanted;
    return until(
      () => updates.slice(from).find(matches),
      () => `${wanted} in ${JSON.stringify(updates.slice(from))}`,
    );
  };
  return {
    updates,
    watcher,
    stop,
    after,
    writes: (path) => after(() => tree.write({ [path]: `${Math.random()}` }), path),
  };
}

test("edits, new folders, moves, commits and branches are reported with the status that follows", async () => {
  const tree = makeTree({ "src/a": "" });
  const { after, writes, watcher } = follow(tree);
  await watcher.snapshot();
  expect((await writes("src/a")).status.changes).toEqual([{ path: "src/a", kind: "modified" }]);
  await writes("src/a");
  for (const _again of [1, 2]) await writes("new/deep/b");
  await after(() => renameSync(join(tree.cwd, "new"), join(tree.cwd, "moved")), "moved/deep/b");
  await writes("moved/deep/b");
  rmSync(join(tree.cwd, "src"), { recursive: true });
  for (const _again of [1, 2, 3]) await writes("src/a");
  await after(tree.commit, ({ status }) => status.changes.length === 0);
  await after(
    () => tree.git("switch", "--create", "topic"),
    ({ status }) => status.branch === "topic",
  );
  await after(
    () => tree.git("reset", "--soft", "HEAD~"),
    ({ status }) => status.head === tree.head,
  );
  expect((await watcher.snapshot()).status.changes).toHaveLength(2);
});

onLinux("ignored folders get no watch, and the last listener takes all watches with it", async () => {
  const tree = makeTree({ ".gitignore": "deps/\nout/", "src/a": "", "deps/x/y/z": "" });
  const { writes, stop, updates, after } = follow(tree);
  // The root, src, and two in .git.
  await until(() => watchesOf(process.pid) === 4, "four watches");
  await after(() => tree.write({ "out/a/b": "", "deps/x/y/z": "new" }), "out");
  await writes("src/a");
  expect([
    watchesOf(process.pid),
    updates.flatMap(({ paths }) => paths).filter((path) => /^(deps|out)\//.test(path)),
  ]).toEqual([4, []]);
  tree.write({ ".gitignore": "out/" });
  await until(() => watchesOf(process.pid) === 7, "watches on what is no longer ignored");
  stop();
  await until(() => watchesOf(process.pid) === 0, "no watches");
});

test("with more folders than it may watch, it still finds changes", async () => {
  const tree = makeTree({ "a/b/c/d": "" });
  const { writes, watcher } = follow(tree, 1);
  await watcher.snapshot();
  await writes("README.md");
  expect((await writes("a/b/c/d")).status.changes).toContainEqual({ path: "a/b/c/d", kind: "modified" });
});

test("a folder outside git is watched, and gets a status once it becomes a repository", async () => {
  const tree = makeTree({ "a/b": "" }, { git: false });
  const { after, updates } = follow(tree);
  await until(() => tree.write({ "a/b": "x" }) ?? updates[0], "an update");
  expect(updates[0]).toEqual({ paths: ["a/b"], merging: [] });
  await after(
    () => tree.git("init", "--initial-branch=main"),
    ({ status }) => status?.branch === "main",
  );
});
