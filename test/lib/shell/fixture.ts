import { execFileSync, spawnSync } from "node:child_process";
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { analyzeScript } from "../../../lib/shell/analysis.ts";
import { checkReadOnly } from "../../../lib/shell/read-only.ts";

const ENVIRONMENT = {
  PATH: process.env.PATH,
  LC_ALL: "C",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
};

const HISTORY = `
  set -e
  on() { export GIT_AUTHOR_DATE="2024-01-0$1T12:00:00Z" GIT_COMMITTER_DATE="2024-01-0$1T12:00:00Z"; }
  record() { on "$1"; git add -A; git commit -qm "$2"; }
  git init -q --template= -b main
  git config user.name 'Ada Tester'; git config user.email ada@example.invalid
  git config maintenance.auto false
  git add README.md package.json notes.txt src/a.ts; on 1; git commit -qm 'Initial commit'
  record 2 'Add show'; git tag -a v1 -m 'Version 1'
  git switch -qc feature
  echo 'export const sub = (a: number, b: number) => a - b;' >>src/a.ts; record 3 'Add sub'
  git switch -q main
  echo 'Run the tests before a commit.' >>README.md; record 4 'Fix readme'
  git init -q --template= --bare -b main .git/origin.git
  git -C .git/origin.git config receive.autogc false
  git remote add origin ./.git/origin.git; git push -qu origin main v1
  on 5; echo '// stashed' >>src/b.ts; git stash push -qm 'work in progress'
  echo plum >>notes.txt; echo 'not tracked' >untracked.txt`;

const FILES = {
  "README.md": "# Demo\n\nA small fixture.\n\n| name | cost |\n| a | $5 |\n",
  "package.json": '{\n  "name": "demo",\n  "version": "1.0.0",\n  "scripts": { "test": "node --test" }\n}\n',
  "notes.txt": "pear\napple\napple\nfig\n",
  "my file.txt": "a name with a space\n",
  "src/a.ts": "export const add = (a: number, b: number) => a + b;\n// TODO: handle a > b\n",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the file's own text
  "src/b.ts": 'import { add } from "./a";\nexport const show = (n: number) => `${add(n, 1)}`;\n',
};

/** A temporary folder with these files. Call it outside a test: it is removed after the suite. */
export function makeFolder(files = {}) {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), "belay-shell-")));
  afterAll(() => rmSync(parent, { recursive: true, force: true }));
  const folder = join(parent, "work");
  mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(join(folder, name, ".."), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Two branches, a tag, a remote, a stash, a changed file and an untracked one; then whatever `more` does. */
export function makeRepository(more = "") {
  const folder = makeFolder(FILES);
  execFileSync("bash", ["-c", `${HISTORY}\n${more}`], { cwd: folder, env: ENVIRONMENT, stdio: "pipe" });
  return folder;
}

export function bash(command, cwd) {
  const { status, stdout, stderr } = spawnSync("bash", ["-c", command], {
    cwd,
    env: { ...ENVIRONMENT, HOME: cwd },
    encoding: "utf8",
    stdio: ["ignore", "pipe", "pipe"],
  });
  return { status, stdout, stderr };
}

/** Differs once anything under the folder is written, even with the same bytes. */
export function snapshot(folder) {
  return readdirSync(folder, { recursive: true }).map((name) => {
    const stats = lstatSync(join(folder, name), { bigint: true });
    return stats.isDirectory() ? name : `${name} ${stats.ino} ${stats.size} ${stats.ctimeNs}`;
  });
}

export function judge(command, cwd, allow = "readers") {
  return checkReadOnly(analyzeScript(command, cwd), allow);
}

/** The command that the gate would run. */
export function hardened(command, cwd) {
  const result = judge(command, cwd);
  if (!result.ok) throw new Error(`${command} was refused: ${result.reason}`);
  return result.command;
}

export function lines(text) {
  return text.trim().split(/\n\s*/);
}
