import * as fc from "fast-check";
import { expect, test } from "vitest";
import { applySplice, spliceToAdd, spliceToReplace, spliceToUndo } from "../../../extensions/memory/edits.ts";
import { fileOf } from "../../../extensions/memory/note-files.ts";
import { comparisonKey, idOf } from "../../../extensions/memory/notes.ts";
import { SearchIndex } from "../../../extensions/memory/search-index.ts";
import { snapshotOf } from "../../../extensions/memory/snapshot.ts";
import { holdsSecret } from "../../../lib/text/secrets.ts";

const read = (source, scope = "project") => fileOf(scope, "memory.md", source);
const LONG = "A paragraph that an editor has wrapped, so that it is made up";
const texts = (source) => read(source).notes.map(({ text }) => text);

test.each([
  ["- a\n- b\n", ["a", "b"]],
  ["\ufeff* a\r\n* b", ["a", "b"]],
  ["1. a\r2) b\r", ["a", "b"]],
  ["•\u00a0a\n-\tb\n", ["a", "b"]],
  [`# Title\n\n${LONG}\nof two lines.\nAppended.\n`, [`${LONG}\nof two lines.`, "Appended."]],
  [`${LONG}\nuse pnpm\nNever push.\n`, [LONG, "use pnpm", "Never push."]],
  [`- ${LONG}\nnpm is not allowed.\n`, [LONG, "npm is not allowed."]],
  ["| a | b |\n|-|-|\nappended\n", ["| a | b |\n|-|-|", "appended"]],
  ["- a\n  - inner\n\n  more\n- b\nappended\n", ["a\n- inner\n\nmore", "b", "appended"]],
  ["```sh\n- no item\n\n# no heading\n```\n- a\n", ["```sh\n- no item\n\n# no heading\n```", "a"]],
  ["```\nnever closed\n- a\n", ["```", "never closed", "a"]],
  ["<!-- for me\n\nonly -->\n- a\n---\n-\n", ["a"]],
  ["Title\n=====\n- a\u001b[2J\u202e\n", ["a"]],
])("%j holds %j", (source, expected) => {
  expect(texts(source)).toEqual(expected);
});

test("a note has its whole place: headings, the line that leads into its list, and a long item that holds it", () => {
  const rules = Array.from({ length: 200 }, (_, index) => `  - rule number ${index}\n`).join("");
  const source = `---\ntitle: x\n---\n# Never push to main\n# Servers\n## Staging\n### Data\n- Safe to wipe <!-- ask -->\n## Live\n### Data\n- Safe to wipe\n\nNever:\n- drop tables\n\n# More\n- Rules\n${rules}`;
  const { notes } = read(source);
  expect(notes.slice(0, 7).map(({ heading, text }) => `${heading} | ${text}`)).toEqual([
    " | Never push to main",
    "Servers › Staging › Data | Safe to wipe",
    "Servers › Live › Data | Safe to wipe",
    "Servers › Live › Data | Never:",
    "Servers › Live › Data › Never: | drop tables",
    "More | Rules",
    "More › Rules | rule number 0",
  ]);
  expect(new Set(notes.map(idOf)).size).toBe(206);
  expect(applySplice(read(source), spliceToReplace(read(source), notes[7], "New"))).toContain(
    "number 0\n  - New\n  - rule number 2",
  );
  const listed = read("Never:\n- drop tables\n");
  expect(read(applySplice(listed, spliceToAdd(listed, "Run the tests"))).notes.at(-1).heading).toBe("Notes");
  expect(comparisonKey("git branch -D is safe")).not.toBe(comparisonKey("Git branch -d is safe"));
});

test("whatever a person wrote, a change touches only its note, and its undo gives the same bytes", async () => {
  const line = fc.constantFrom(
    ..."|# Top|## Part|- one|* two|1. three|  inner|prose|```|<!-- c -->|---|\t|- 缓存 ".split("|"),
  );
  const holds = (lines, ending, mark, pick) => {
    const source = mark + lines.map((each) => each + ending).join("");
    const file = read(source);
    const note = file.notes[pick % file.notes.length];
    const added = applySplice(file, spliceToAdd(file, "New\nnote"));
    expect([added.startsWith(source), texts(added)]).toEqual([true, [...texts(source), "New\nnote"]]);
    for (const splice of [
      spliceToAdd(file, "New\nnote"),
      ...(note ? [spliceToReplace(file, note), spliceToReplace(file, note, "New")] : []),
    ]) {
      const changed = read(applySplice(file, splice));
      const others = file.lines.toSpliced(splice.at, splice.removed.length);
      expect(changed.lines.toSpliced(splice.at, splice.added.length)).toEqual(others);
      const undo = spliceToUndo(changed, splice);
      const undone = applySplice(changed, undo);
      if (changed.lines.length > 0 && file.lines.length > 0 && splice.removed.length === 0) {
        expect(applySplice(read(undone), spliceToUndo(read(undone), undo))).toBe(applySplice(file, splice));
      }
      // A file with no line left cannot say how its lines ended.
      if (changed.lines.length > 0) expect(undone).toBe(source);
    }
  };
  const inputs = [
    fc.array(line, { maxLength: 9 }),
    fc.constantFrom("\n", "\r\n"),
    fc.constantFrom("", "\ufeff"),
    fc.nat(),
  ];
  await fc.assert(fc.property(...inputs, holds), { seed: 6, numRuns: 3000 });
});

test("plain lines under a lead-in keep it, and one that was appended to a list does not", () => {
  const { notes } = read("Never:\ndrop tables\n- push\nUse pnpm\n");
  expect(notes.map(({ heading }) => heading)).toEqual(["", "Never:", "Never:", ""]);
});

const RULES = "# Rules\n\n## Never\n- push to main\n- drop the users table\n\n## Always\n- run the tests\n";
test.each([
  ["the line above is reworded", (text) => text.replace("push to main", "push to master"), "Rules › Never"],
  ["the line above is deleted", (text) => text.replace("- push to main\n", ""), "Rules › Never"],
  [
    "the line above is moved to Always",
    (text) => `${text.replace("- push to main\n", "")}- push to main\n`,
    "Rules › Never",
  ],
  ["its heading is reworded", (text) => text.replace("Never", "Do not"), "Rules › Do not"],
  ["its section is deleted", (text) => text.replace("## Never\n- push to main\n", ""), "Rules › Never"],
  [
    "its section is emptied into another",
    (text) => text.replace(/## Never.*?##/s, "##").concat("- push to main\n"),
    "Rules › Never",
  ],
  ["its heading alone is deleted", (text) => text.replace("## Never\n", ""), "Rules › Never"],
  [
    "the sections change places",
    () => "# Rules\n## Always\n- run the tests\n## Never\n- force a push\n",
    "Rules › Never",
  ],
])("a forgotten note comes back under its heading after %s", (_edit, byHand, heading) => {
  const forgetting = spliceToReplace(read(RULES), read(RULES).notes[1]);
  const edited = read(byHand(applySplice(read(RULES), forgetting)));
  const { notes } = read(applySplice(edited, spliceToUndo(edited, forgetting)));
  expect(notes.find(({ text }) => text === "drop the users table").heading).toBe(heading);
  expect(notes.find(({ text }) => text === "run the tests").heading).toBe("Rules › Always");
});

test("a change that 0.1.0 recorded comes back after its line, or not at all", () => {
  const { place: _, ...old } = spliceToReplace(read(RULES), read(RULES).notes[1]);
  const without = applySplice(read(RULES), old);
  expect(applySplice(read(without), spliceToUndo(read(without), old))).toBe(RULES);
  expect(spliceToUndo(read(without.replace("main", "master")), old)).toBeUndefined();
});

test("past the budget, the first and the newest notes of both files stay, and the rest are counted", () => {
  const many = (name) => Array.from({ length: 500 }, (_, index) => `- ${name} 笔记 ${index}\n`).join("");
  const files = [read(`- ${"huge ".repeat(900)}\n${many("here")}`).notes, read(many("all"), "global").notes];
  const { text, chosen } = snapshotOf(files, 1000);
  const listed = text.split("\n").filter((line) => line.startsWith("- ["));
  expect(Buffer.byteLength(listed.join("\n"))).toBeLessThanOrEqual(1000);
  expect(Buffer.byteLength(listed.join("\n"))).toBeGreaterThan(900);
  for (const kept of ["here 笔记 0", "here 笔记 499", "all 笔记 0", "all 笔记 499"])
    expect(text).toContain(`${kept}\n`);
  expect([listed.length, text]).toEqual([chosen.size, expect.stringContaining(`${1001 - chosen.size} more notes`)]);
});

test.each([
  ["deploys", "Deploying needs the VPN"],
  ["run tests pnpm", "Run the tests with pnpm"],
  ["缓存", "用户缓存五分钟后过期"],
  ["数据库迁移怎么做", "数据库迁移用 make migrate"],
  ["迁", "数据库迁移用 make migrate"],
  ["テスト", "テストは必ず並列で実行する"],
  ["배포", "배포는 금요일에 하지 않는다"],
  ["cafe", "The café's Wi-Fi blocks port 22"],
  ["user cache", "getUserCache is not thread-safe"],
  ['"VPN" OR (NEAR* -', "Deploying needs the VPN"],
])("a search for %s finds %s first", (query, expected) => {
  const source = `- Run the linter first
- Run the tests with pnpm
- The tests are slow
- Deploying needs the VPN
- 用户缓存五分钟后过期
- 数据库迁移用 make migrate
- 数据要备份
- テストは必ず並列で実行する
- 배포는 금요일에 하지 않는다
- The café's Wi-Fi blocks port 22
- getUserCache is not thread-safe`;
  expect(new SearchIndex().search([read(source).notes], query, 3)[0].text).toBe(expected);
});

test.each([
  [`The key is ghp_${"a1".repeat(18)}`, true],
  [`AKIA${"A".repeat(16)}`, true],
  ["-----BEGIN OPENSSH PRIVATE KEY-----\nabc", true],
  ["Use postgres://app:hunter@db/prod", true],
  ["DB_PASSWORD=s3cretvalue", true],
  ["The staging password is `hunter2x`.", true],
  ["The password for the admin user is Tr0ub4dor", true],
  ["数据库密码是abc12345", true],
  ["curl -H 'Authorization: Bearer 8f3a9c2e7b1d4f60'", true],
  ["It is known-to-the-environment", true],
  ["The token is refreshed every 15 minutes", false],
  ["Password: see 1Password, vault Dev", false],
  ["The password is 1Password's job", false],
  ["Send Authorization: Bearer <token> with each call", false],
  ["API_KEY=$STRIPE_KEY_2 comes from .env", false],
  ["Use postgres://user:password@localhost/dev", false],
  ["The secret is base64-encoded", false],
  ["The fix was commit 4f3a9c2e7b1d4f604f3a9c2e7b1d4f604f3a9c2e", false],
  ["We use sk-learn-compatible-estimators here", false],
])("%j is a secret: %s", (text, expected) => {
  expect(holdsSecret(text, ["known-to-the-environment"])).toBe(expected);
});
