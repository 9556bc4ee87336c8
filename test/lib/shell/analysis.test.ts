import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { analyzeScript, reanalyze } from "../../../lib/shell/analysis.ts";
import { checkReadOnly } from "../../../lib/shell/read-only.ts";
import { judge, makeFolder } from "./fixture.ts";

const folder = makeFolder({ "a.txt": "" });

test("a script is reported both as written and through its wrappers", () => {
  const script = analyzeScript("cd a && timeout 5 sh -c 'git -C b push -f origin > log'", "/work");
  expect([script.commands.map(({ name }) => name.value), script.redirects]).toEqual([["cd", "timeout"], []]);
  expect(script.invocations.map(({ program }) => program)).toEqual(["cd", "timeout", "sh", "git"]);
  expect(script.allRedirects).toMatchObject([{ kind: "write", target: { value: "log" } }]);
  expect(script.gitCalls).toMatchObject([{ subcommand: "push", operands: ["origin"], dirs: ["/work/a/b"] }]);
});

test.each([
  ["git -c a=b --no-pager -C x -C .. log", "log", ["/work"]],
  ["git --namespace log push", "push", ["/work"]],
  ["git --git-dir x/.git status", "status", undefined],
  ['git -C "$dir" status', "status", undefined],
  ["git --version", "", ["/work"]],
])("%s has the subcommand %j and runs in %j", (source, subcommand, dirs) => {
  expect(analyzeScript(source, "/work").gitCalls).toMatchObject([{ subcommand, dirs }]);
});

test.each(["git -PC log push", "git -PC src -C log push", "git -- -C src log", "git - log", "git -C *.txt log"])(
  "plan mode is not misled about the subcommand of %s",
  (source) => {
    expect(judge(source, folder).reason).toContain("is not among the read-only git commands");
  },
);

test("rules share one analysis unless the text or the directory differs", () => {
  const script = analyzeScript("git status", "/work");
  expect(reanalyze(script, "git status").invocations).toBe(script.invocations);
  expect(reanalyze(script, "git log").gitCalls).toMatchObject([{ subcommand: "log", dirs: ["/work"] }]);
  expect(reanalyze(script, "git status", "/other").gitCalls).toMatchObject([{ dirs: ["/other"] }]);
});

test("a script that is judged again is checked against the disk as it is then", () => {
  const script = analyzeScript("sort *.txt", folder);
  expect(checkReadOnly(script, "readers").ok).toBe(true);
  writeFileSync(join(folder, "-oout.txt"), "");
  expect(checkReadOnly(script, "readers").ok).toBe(false);
});
