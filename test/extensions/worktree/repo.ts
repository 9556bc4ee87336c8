import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeScratch } from "../../support/scratch.ts";

export function put(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

/** A repository with `files` committed, and the means to work in its worktrees. */
export function makeRepo(files = {}) {
  const scratch = makeScratch();
  const commit = (dir, changes, message = "Change") => {
    put(dir, changes);
    scratch.git("-C", dir, "add", "-A");
    scratch.git("-C", dir, "commit", "--allow-empty", "-m", message);
  };
  commit(scratch.cwd, { ".gitignore": ".env\nnode_modules\n", "src/a.txt": "one\ntwo\nthree\n", ...files }, "Files");
  return { ...scratch, commit, tree: (name) => join(scratch.root, "repo.worktrees", name) };
}
