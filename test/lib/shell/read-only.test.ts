// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell commands
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { onLinux } from "../../support/platform.ts";
import { ELSEWHERE, EVERYDAY, TWINS } from "./everyday-cases.ts";
import { bash, hardened, judge, makeFolder, makeRepository, snapshot } from "./fixture.ts";
import { SAMPLE_READERS, SAMPLE_WRITERS } from "./sample-cases.ts";

const repository = makeRepository();
const refusal = (part) => ({ ok: false, reason: expect.stringContaining(part) });
const withoutIndex = (entries) => entries.filter((entry) => !entry.startsWith(".git/index "));

/** What a Mac's BSD tools reject or read otherwise. */
const GNU_ONLY =
  /\bsed\b|\bstat (?:-c|--)|head -n -|uniq -d -w| -(?:printf|fprint|fls)\b|--(?:group-directories-first|output-delimiter|max-depth)/;

/** Like `test.each`, for rows whose command is really run. Those that need GNU tools run on Linux only. */
const eachRun =
  (rows, commandOf = (row) => row) =>
  (name, check) => {
    for (const row of rows) (GNU_ONLY.test(commandOf(row)) ? onLinux : test).each([row])(name, check);
  };

/** Runs the hardened command, which must change nothing and answer as the original does. */
function runAllowed(command) {
  const safe = hardened(command, repository);
  const before = snapshot(repository);
  const result = bash(safe, repository);
  // These make git refresh the timestamps cached in its index, or they would report unchanged files.
  const refreshes = /git diff --(?:quiet|name-only)/.test(command);
  const kept = (entries) => (refreshes ? withoutIndex(entries) : entries);
  expect(kept(snapshot(repository))).toEqual(kept(before));
  if (/\bgit\b/.test(command)) expect(result).toEqual(bash(command, repository));
  else expect(safe).toBe(command);
  return result;
}

describe("readers run unchanged in effect", () => {
  eachRun(Object.values(SAMPLE_READERS).flat())("%j", (command) => {
    expect(runAllowed(command)).toMatchObject({ stdout: expect.stringMatching(/./), stderr: "" });
  });

  eachRun([...EVERYDAY, "cat <<'EOF'\n$(rm x)\nEOF", "echo `git branch` ${x:-none}", "git \\\n  log \\\n  -1"])(
    "%j",
    (command) => {
      const { status, stderr } = runAllowed(command);
      expect({ status, stderr: stderr.replace(/^note\n/, "") }).toEqual({ status: 0, stderr: "" });
    },
  );

  test.each(ELSEWHERE)("%j is allowed too", (command) => {
    expect(judge(command, repository)).toMatchObject({ ok: true });
  });
});

describe("writers are refused", () => {
  const copies = makeFolder();

  eachRun(
    Object.values(SAMPLE_WRITERS)
      .flat()
      .map((command, index) => [command, index]),
    ([command]) => command,
  )("%j, which does change the repository", (command, index) => {
    expect(judge(command, repository)).toEqual({ ok: false, reason: expect.stringMatching(/^[^\n]+\.$/) });
    const copy = join(copies, String(index));
    cpSync(repository, copy, { recursive: true });
    const before = withoutIndex(snapshot(copy));
    bash(command, copy);
    expect(withoutIndex(snapshot(copy))).not.toEqual(before);
  });

  eachRun(TWINS, ([, , allowed]) => allowed)("%j, naming %j, while %j still works", (refused, part, allowed) => {
    expect(judge(refused, repository)).toEqual(refusal(part));
    expect(runAllowed(allowed).status).toBe(0);
  });

  test.each(["echo ${PATH:=.}", "echo ${_@P}", "echo ${a[b]}", "echo ${!a}", "echo ${ ls; }", "echo `echo \\`ls\\``"])(
    "%j, since the expansion could assign or evaluate",
    (command) => expect(judge(command, repository).ok).toBe(false),
  );

  test("a reason holds no terminal escape and stays short", () => {
    const { reason } = judge(`sort $'--\\e[2J${"x".repeat(5000)}'`, repository);
    expect(reason).toMatch(/^`--x+…` [ -~]{20,150}$/);
  });
});

describe("globs", () => {
  const folder = makeFolder({ "a.txt": "a\n", "trap/-oout.txt": "", "trap/b.txt": "b\n", "trap/deep/c.md": "c\n" });
  const trap = join(folder, "trap");
  symlinkSync("trap/deep", join(folder, "link"));

  test.each([
    "cd trap && sort *",
    "cd trap; sort *.txt",
    "cd trap && sort [-]o*",
    "cd trap && sort ?oout.tx?",
    "cd trap && sort -t *",
    "cd trap && git log *.txt",
    "cd trap && find * -type f",
    "cd trap && rg b *",
    "cd trap; cd missing; sort *",
    "cd missing || cd trap && sort *",
    "{ cd trap; }; sort *",
    "! cd trap || sort *",
    "cd trap && echo $(sort *)",
    "cd link && cd ../../trap && sort *",
    `cd ${trap} && sort *`,
  ])("%j is refused for the file named like an option", (command) => {
    expect(judge(command, folder)).toEqual(refusal("`-oout.txt`"));
  });

  test.each([
    "sort *.txt trap/*.txt",
    "cd trap && sort ./*.txt b*",
    "cd trap && sort -- *.txt",
    "cd trap && sort deep/* *.md",
    "cd trap && ls *; wc -l *.txt; grep -n b *.txt",
    "cd trap && git log -- *.txt",
    "cd trap && cd deep && sort *",
    "(cd trap); sort *.txt",
    "cd trap | cat; sort *.txt",
    "cd trap || sort *.txt",
  ])("%j is still allowed, and writes nothing", (command) => {
    const before = snapshot(folder);
    bash(hardened(command, folder), folder);
    expect(snapshot(folder)).toEqual(before);
  });

  test("in a directory that cannot be told, a glob must not be able to start with a dash", () => {
    expect(judge('cd "$x" && sort *', folder)).toEqual(refusal("./"));
    expect(judge('cd "$x" && sort ./*', folder).ok).toBe(true);
  });
});

describe('the setting "git"', () => {
  test.each(["ls", "git log | head", "cd src && git log", "git log; echo", "git rev-parse $(echo HEAD)"])(
    "refuses %j",
    (command) => expect(judge(command, repository, "git")).toEqual(refusal("only read-only git")),
  );

  test("still judges and hardens git", () => {
    const command = "git status 2>&1 && git -C src log";
    expect(judge(command, repository, "git")).toEqual({ ok: true, command: hardened(command, repository) });
    expect(judge("git tag v2", repository, "git")).toEqual(refusal("v2"));
  });
});
