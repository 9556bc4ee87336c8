import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defer } from "./cleanup.ts";

export type Scratch = ReturnType<typeof makeScratch>;

/** A throwaway home and working directory. The latter holds a README, committed unless `git` is false. */
export function makeScratch(options: { git?: boolean } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "belay-")));
  defer(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  const home = join(root, "home");
  const agentDir = join(home, ".pi", "agent");
  const cwd = join(root, "repo");
  for (const folder of [agentDir, cwd]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
  writeFileSync(join(cwd, "README.md"), "# Demo\n");

  // No inherited GIT_DIR: under a git hook it would point these commands at the real repository.
  const env = { PATH: process.env.PATH, HOME: home };
  const git = (...args: string[]) => execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe" });
  if (options.git !== false) {
    git("init", "--initial-branch=main");
    git("add", "README.md");
    git("commit", "--message=Start");
  }
  return { root, home, agentDir, cwd, git };
}
