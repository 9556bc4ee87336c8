import { homedir } from "node:os";
import { afterEach, describe, expect, test, vi } from "vitest";
import { MAX_COMMANDS, MAX_LENGTH, MAX_WORDS, parseShell } from "../../../lib/shell/parse.ts";

afterEach(() => vi.unstubAllEnvs());

test("reports every command with its arguments, those in substitutions too", () => {
  const { commands, unclear } = parseShell(`A=1 cp -r "a b" {c,d}.ts | tee "$(dirname x)"`);
  expect(unclear).toBeUndefined();
  expect(commands.map(({ name, args }) => [name.value, ...args.map(({ value }) => value)])).toEqual([
    ["cp", "-r", "a b", "c.ts", "d.ts"],
    ["dirname", "x"],
    ["tee", ""],
  ]);
  expect(commands[0].assignments).toMatchObject([{ name: "A", value: { kind: "literal", value: "1" } }]);
});

test.each([
  ["'*.ts'", "literal", "*.ts"],
  ["a[1", "literal", "a[1"],
  ["stash@{0}", "literal", "stash@{0}"],
  ["~/a", "literal", `${homedir()}/a`],
  ["'~'/a", "literal", "~/a"],
  ["*.ts", "glob", "*.ts"],
  ["a[12]", "glob", "a[12]"],
  ['"src/$name.ts"', "unknown", "src/"],
  ["~other/a", "unknown", ""],
  ["a=~/b", "unknown", "a="],
  ["src/$name", "split", "src/"],
  ['"$dir"/*', "split", ""],
])("%s is a %s word", (word, kind, value) => {
  expect(parseShell(`ls ${word}`).commands[0].args).toMatchObject([{ kind, value, text: word }]);
});

test("reports redirections with the directory that they are opened in", () => {
  const { redirects } = parseShell("cd a && { cd b; sort <in 2>&1; } >>out");
  expect(redirects).toMatchObject([
    { kind: "write", descriptor: 1, target: { value: "out" }, directories: ["a"] },
    { kind: "read", descriptor: 0, target: { value: "in" }, directories: ["a/b", "a"] },
    { kind: "duplicate", descriptor: 2, target: { value: "1" } },
  ]);
});

describe("the directory of the last command", () => {
  test.each([
    ["ls", ["."]],
    ["cd a && cd ../b && ls", ["a/../b"]],
    ["cd a && cd -- /b && ls", ["/b"]],
    ["cd a; ls", ["a", "."]],
    ["cd a || ls", ["."]],
    ["cd a || cd b && ls", ["a", "b"]],
    ["(cd a) && ls", ["."]],
    ["cd a | cat && ls", ["."]],
    ["cd a & ls", ["."]],
    ["echo $(cd a) && ls", ["."]],
    ["cd - && ls", undefined],
    ["cd $a && ls", undefined],
    ["cd $a && cd /b && ls", ["/b"]],
    ["pushd a && ls", undefined],
    ["cd a; cd b; cd c; cd d; cd e; cd f; ls", undefined],
  ])("%j", (source, directories) => {
    vi.stubEnv("CDPATH", "");
    expect(parseShell(source).commands.at(-1).directories).toEqual(directories);
  });

  test("is unknown when CDPATH could redirect the cd", () => {
    vi.stubEnv("CDPATH", "/elsewhere");
    expect(parseShell("cd a && ls").commands[1].directories).toBeUndefined();
    expect(parseShell("cd ./a && ls").commands[1].directories).toEqual(["./a"]);
  });
});

test.each([
  ["while true; do ls; done", "while true"],
  ["if ls; then ls; fi", "if ls"],
  ["coproc ls", "coproc"],
  ["a[0]=1", "a[0]=1"],
  ["ls !(a)", "!(a)"],
  ["ls >{a,b}", ">{a,b}"],
  ["ls\0; rm x", "control character"],
  ["cat <<EOF\nopen", "here-document"],
  ["echo $(cat <<'EOF'\na\nEOF\n)", "here-document"],
  ["echo $(ls |)", "not valid bash"],
  [`${"(".repeat(5000)}ls${" )".repeat(5000)}`, "."],
])("cannot tell what case %# does", (source, reason) => {
  expect(parseShell(source).unclear).toContain(reason);
});

test.each([
  ["for f in $(one); do two; done; three", "one two three"],
  ["if one; then two; elif three; then four; else five; fi", "one two three four five"],
  ["case $(one) in a) two;; esac", "one two"],
  ["f() { one; }; coproc two", "one two"],
  ["[[ $(one) ]] && (( $(two) ))", "one two"],
  ["a=($(one)) b[$(two)]=1 three", "one two three"],
  ["three $\u007ba:=$(one)} `two 'a'`", "one two three"],
  ["one <<EOF\n$(two)\nEOF", "one two"],
  ["two \"$(one <<'EOF'\n$(never)\nEOF\n)\"", "one two"],
])("lists what %j runs, though it is unclear", (source, names) => {
  const { commands, unclear, incomplete } = parseShell(source);
  expect(commands.map(({ name }) => name.value).join(" ")).toBe(names);
  expect([typeof unclear, incomplete]).toEqual(["string", false]);
});

test("a loop keeps the directory known, unless it holds a cd", () => {
  const directories = (source) => parseShell(source).redirects.map((redirect) => redirect.directories);
  expect(directories("cd a && for f in 1; do ls >x; done >y")).toEqual([["a"], ["a"]]);
  expect(directories("for f in 1 2; do ls >x; cd a; done; ls >y")).toEqual([undefined, undefined]);
});

test.each([
  ["32,768 characters", (extra) => "x".repeat(MAX_LENGTH + extra)],
  ["200 program calls", (extra) => "ls;".repeat(MAX_COMMANDS + extra)],
  ["4,096 words", (extra) => "a ".repeat(MAX_WORDS + extra)],
  ["256 words", (extra) => `echo {1..${256 + extra}}`],
  ["256 words", (extra) => `echo ${"{a,b}".repeat(8 + extra * 100)}`],
  ["256 words", (extra) => `echo {1..${1 + extra * 999_999_998}}`],
])("reads up to %s and no more", (limit, sourceOf) => {
  expect(parseShell(sourceOf(0)).unclear).toBeUndefined();
  expect(parseShell(sourceOf(1)).unclear).toContain(limit);
});
