import { execFileSync } from "node:child_process";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defer } from "./cleanup.ts";

const remove = (path: string) => rmSync(path, { recursive: true, force: true, maxRetries: 5 });
const entries = (folder: string) => readdirSync(folder).map((name) => join(folder, name));

let firstRepository: { path: string; content?: Buffer }[] | undefined;

/** Git makes the first one, and the rest are copies: a large worker takes long to start a process. */
function initRepository(gitDir: string, git: (...args: string[]) => string): void {
  if (firstRepository) {
    for (const { path, content } of firstRepository) {
      if (content) writeFileSync(join(gitDir, path), content);
      else mkdirSync(join(gitDir, path), { recursive: true });
    }
    return;
  }
  git("init", "--initial-branch=main");
  git("add", "README.md");
  git("commit", "--message=Start");
  for (const sample of entries(join(gitDir, "hooks"))) remove(sample);
  firstRepository = ["", ...readdirSync(gitDir, { recursive: true })].map((path) => ({
    path,
    content: statSync(join(gitDir, path)).isFile() ? readFileSync(join(gitDir, path)) : undefined,
  }));
}

export type Scratch = ReturnType<typeof makeScratch>;

/** A throwaway home and working directory. The latter holds a README, committed unless `git` is false. */
export function makeScratch(options: { git?: boolean; parent?: string } = {}) {
  const root = realpathSync(mkdtempSync(join(options.parent ?? tmpdir(), "belay-")));
  const home = join(root, "home");
  const agentDir = join(home, ".pi", "agent");
  const cwd = join(root, "repo");
  defer(() => remove(root));
  for (const folder of [agentDir, cwd]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
  writeFileSync(join(cwd, "README.md"), "# Demo\n");

  // No inherited GIT_DIR: under a git hook it would point these commands at the real repository.
  const env = { PATH: process.env.PATH, HOME: home };
  const git = (...args: string[]) => execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe" });
  if (options.git !== false) initRepository(join(cwd, ".git"), git);
  return { root, home, agentDir, cwd, git };
}
