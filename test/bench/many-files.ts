import { makeRepo, put } from "../extensions/worktree/support.ts";

const WORDS = ["user", "account", "billing", "search", "report", "session", "invoice", "render", "queue", "token"];

export function pathOf(index) {
  const [a, b, c, d] = [...String(index).padStart(5, "0")].map((digit) => WORDS[digit]);
  return `packages/${a}/src/${b}/${c}/${d}-${WORDS[index % 10]}-${index}.ts`;
}

/** A repository of 100,000 committed files in 1,000 folders, and one edit. */
export function makeLargeRepo(contentOf = (index) => `${index % 100}\n`) {
  const repo = makeRepo();
  put(repo.cwd, Object.fromEntries(Array.from({ length: 100_000 }, (_, index) => [pathOf(index), contentOf(index)])));
  repo.git("add", "-A");
  repo.git("-c", "gc.auto=0", "commit", "--quiet", "-m", "Many");
  put(repo.cwd, { "README.md": "# Edited\n" });
  return repo;
}
