import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseShell } from "../../../lib/shell/parse.ts";
import { onLinux } from "../../support/platform.ts";
import { bash, judge, makeFolder } from "./fixture.ts";

const seed = 20240101;
const folder = makeFolder();
const scripts = makeFolder();
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const soup = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength, size: "max" }).map((parts) => parts.join(""));

const SPELLINGS = [
  (letter) => letter,
  (letter) => `'${letter}'`,
  (letter) => `"${letter}"`,
  (letter) => `\\${letter}`,
  (letter) => `${letter}""`,
  (letter) => `$'\\x${letter.charCodeAt(0).toString(16)}'`,
  (letter) => `\\\n${letter}`,
];

const SETTINGS = [
  (command) => `ls; ${command}`,
  (command) => `ls # note\n${command}`,
  (command) => `false || ${command}`,
  (command) => `${command} | cat`,
  (command) => `cd . && ${command}`,
  (command) => `( ${command} )`,
  (command) => `{ ${command}; } 2>&1`,
  (command) => `echo "$( ${command} )"`,
  (command) => `cat <( ${command} )`,
  (command) => `cat <<< $( ${command} )`,
];

test("a writer stays refused and its reading twin allowed, however they are quoted, joined or nested", async () => {
  const twins = fc.constantFrom(
    ["sort -o out in", "sort -r out in"],
    ["sed -n wout in", "sed -n p in"],
    ["find . -delete", "find . -print"],
    ["git branch topic", "git branch --list topic"],
    ["git diff --output=out", "git diff --stat=80"],
    ["rm out", "ls out"],
  );
  const spellings = fc.array(fc.constantFrom(...SPELLINGS), { minLength: 1 });
  const settings = fc.array(fc.constantFrom(...SETTINGS), { maxLength: 4 });
  const property = fc.property(twins, spellings, settings, ([writer, reader], spell, wraps) => {
    const disguise = (command) =>
      wraps.reduce(
        (inner, wrap) => wrap(inner),
        command.replace(/\S/g, (letter, index) => spell[index % spell.length](letter)),
      );
    expect(judge(disguise(writer), folder).ok).toBe(false);
    expect(judge(disguise(reader), folder)).toMatchObject({ ok: true });
  });
  await fc.assert(property, { seed, numRuns: 500 });
});

// A Mac's bash 3.2 does not pad {09..10}.
onLinux("the words reported are the words that bash passes", async () => {
  const pieces = [..."ab1{{}},,-=# '\"\\$*[]", "..", "{a,b}", "{1..3}", "{09..10}", "''", "\\\n", "$'\\t'", "é"];
  const cases = (await fc.sample(soup(pieces, 9), { seed, numRuns: 8000 })).flatMap((text) => {
    const { commands, unclear } = parseShell(`show ${text}`);
    const args = commands[0]?.args ?? [];
    const known = !unclear && commands.length === 1 && args.every(({ kind }) => kind === "literal" || kind === "glob");
    return known ? [{ text, words: args.map(({ value }) => `<${value}>`).join("") }] : [];
  });
  expect(cases.length).toBeGreaterThan(2000);
  const script = cases.map(({ text }) => `eval ${quote(`show ${text}`)}; printf '\\0'`).join("\n");
  const passed = runLong(`show() { for word; do printf '<%s>' "$word"; done; }\n${script}`).split("\0");
  expect(cases.map(({ text }, index) => ({ text, words: passed[index] }))).toEqual(cases);
});

test("no allowed jumble of shell syntax makes bash run another command or write a file", async () => {
  const pieces = [..."  ;|&\n#'\"`\\(){}<>$", "\\\n", "$(", "$'", "<<E\n", "\nE\n", "echo ", "mark ", "mark", "2"];
  const allowed = (await fc.sample(soup(pieces, 8), { seed, numRuns: 12_000 }))
    .map((text) => `echo ${text}`)
    .filter((command) => command.includes("mark") && judge(command, folder).ok);
  expect(allowed.length).toBeGreaterThan(300);
  const script = allowed.map((command, index) => `index=${index}; (eval ${quote(command)})`).join("\n");
  runLong(`mark() { : >"ran-$index"; }\n${script}`);
  expect(readdirSync(folder).map((name) => allowed[name.replace("ran-", "")] ?? name)).toEqual([]);
});

onLinux("no allowed sed script holds a command that GNU sed's sandbox rejects", async () => {
  const pieces = [..."///[]\\;;{} \n#:!,sypabwe^1", "s/a/b/", "s/", "/a/", "w out", "[:alpha:]", "[/]"];
  const allowed = (await fc.sample(soup(pieces, 7), { seed, numRuns: 12_000 }))
    .map((script) => `sed --sandbox -n ${quote(script)} /dev/null`)
    .filter((command) => /'.*[we].*'/s.test(command) && judge(command, folder).ok);
  expect(allowed.length).toBeGreaterThan(200);
  const rejected = (command) => `case $(${command} 2>&1) in *'sandbox mode'*) echo ${quote(command)};; esac`;
  const writer = "sed --sandbox -n 'w out' /dev/null";
  expect(runLong([writer, ...allowed].map(rejected).join("\n"))).toBe(`${writer}\n`);
});

test("any text gets an answer, and is left as it is when it holds no git", async () => {
  const syntax = soup([..."()[]{}<>|&;$`'\"\\!*~=# \n", "ls ", "sed ", "find ", "cd ", "-", "<<", "if ", "a"], 30);
  const property = fc.property(fc.oneof(fc.string({ unit: "binary" }), syntax), (text) => {
    const result = judge(text, folder);
    expect(result).toEqual(result.ok ? { ok: true, command: text } : { ok: false, reason: expect.any(String) });
  });
  await fc.assert(property, { seed, numRuns: 2000 });
});

/** Runs a script too long for an argument, in the empty folder. */
function runLong(script) {
  writeFileSync(join(scripts, "script"), script);
  return bash(`bash ${quote(join(scripts, "script"))} 2>/dev/null`, folder).stdout;
}
