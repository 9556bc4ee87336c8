import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { diffContents, diffFile, MAX_DIFF_LINES } from "../../../lib/changes/file-diff.ts";
import { Highlighter, showControlChars } from "../../../lib/changes/highlighter.ts";
import { markWords } from "../../../lib/changes/words.ts";
import { textOf } from "../../../lib/markdown/html.ts";
import { makeTree, numbered } from "./tree.ts";

const highlighter = new Highlighter();
afterAll(() => highlighter.close());

const diff = (tree, path, more = {}) =>
  diffFile(tree.reader, highlighter, { path, against: { base: tree.head }, ...more });
const latin1 = (text) => Buffer.from(text, "latin1");
const plain = (html) => textOf(html.replaceAll("<mark>", "[").replaceAll("</mark>", "]")).replaceAll("][", "");
const rows = ({ hunks }) =>
  hunks
    .flat()
    .map((line) => `${line.before ?? "+"} ${line.after ?? "-"} ${plain(line.html)}${line.unterminated ? "⊘" : ""}`);

test.each([
  ["a word", "let a = b < 1;\n", "let a = c < 1;\n", ["1 - let a = [b] < 1;", "+ 1 let a = [c] < 1;"]],
  ["unrelated lines", "one two\n", "three(four)\n", ["1 - one two", "+ 1 three(four)"]],
  ["Chinese", "// 打开文件\n", "// 关闭文件\n", ["1 - // [打开]文件", "+ 1 // [关闭]文件"]],
  ["CRLF throughout", "k\r\nx = 1\r\n", "k\r\nx = 2\r\n", ["1 1 k", "2 - x = [1]", "+ 2 x = [2]"]],
  ["only the line ending", "x = 1\n", "x = 1\r\n", ["1 - x = 1", "+ 1 x = 1[␍]"]],
  ["the last line break", "x", "x\n", ["1 - x⊘", "+ 1 x"]],
  ["lines like a patch's own", "-- a\n", "++ b\n@@ -1 +1 @@\n", ["1 - -- a", "+ 1 ++ b", "+ 2 @@ -1 +1 @@"]],
  ["Latin-1", latin1("x caf\xe9\n"), latin1("x caf\xe8\n"), ["1 - x caf‹[E9]›", "+ 1 x caf‹[E8]›"]],
  ["a change of encoding", latin1("a long é\n"), "a long é\n", ["1 - a long [‹E9›]", "+ 1 a long [é]"]],
  ["a byte order mark that comes", "x = 1\n", "\ufeffx = 1\n", ["1 - x = 1", "+ 1 [‹U+FEFF›]x = 1"]],
  ["none that stays", "\ufeffx = 1\n", "\ufeffx = 2\n", ["1 - x = [1]", "+ 1 x = [2]"]],
  ["a space of no width", "x = 1\n", "x = 1\u200b\n", ["1 - x = 1", "+ 1 x = 1[‹U+200B›]"]],
  ["hidden characters", "", "a\u202eb\x1b[2J\n", ["+ 1 a‹U+202E›b␛[2J"]],
])("a diff shows %s", async (_what, before, after, expected) => {
  const tree = makeTree({ "a.ts": before });
  tree.write({ "a.ts": after });
  expect(rows(await diff(tree, "a.ts"))).toEqual(expected);
  const [was, is] = [before, after].map((text) => ({ mode: "100644", size: text.length, bytes: Buffer.from(text) }));
  expect(rows(await diffContents(highlighter, "a.ts", was, is))).toEqual(expected);
});

test("a mode change shows beside any other, and a file's diff holds nothing of a folder in its place", async () => {
  const tree = makeTree({ old: "same\n", image: "\0a", was: "file\n" });
  tree.git("mv", "old", "new");
  tree.git("rm", "-q", "was");
  tree.write({ image: "\0b", "was/.env": "secret\n" });
  tree.git("add", "--force", "was/.env");
  for (const path of ["new", "image"]) chmodSync(join(tree.cwd, path), 0o755);
  const mode = { before: "100644", after: "100755" };
  expect(await diff(tree, "new", { from: "old" })).toMatchObject({ hunks: [], mode });
  expect(await diff(tree, "image")).toEqual({ kind: "binary", mode });
  expect(rows(await diff(tree, "was"))).toEqual(["1 - file"]);
});

test("hunks have three lines of context, or the whole file, in which a long comment stays a comment", async () => {
  const before = `/*\n${numbered(40)}*/\n`;
  const tree = makeTree({ "a.ts": before });
  tree.write({ "a.ts": before.replace("line 10\n", "").replace("line 30", "line thirty") });
  const brief = await diff(tree, "a.ts");
  expect([brief.added, brief.removed, brief.hunks.map((hunk) => [hunk[0].before, hunk.length])]).toEqual([
    1,
    2,
    [
      [8, 7],
      [28, 8],
    ],
  ]);
  const [whole] = (await diff(tree, "a.ts", { whole: true })).hunks;
  expect(whole).toHaveLength(43);
  expect(whole.find(({ kind }) => kind === "added").html).toBe(
    '<span class="hljs-comment">line <mark>thirty</mark></span>',
  );
});

test("renamed, deleted, untracked and committed files, modes and links each have their diff", async () => {
  const tree = makeTree({ old: numbered(8), gone: "g\n", run: "r\n", "*": "star\n", "-p": "dash\n" });
  tree.git("mv", "old", "new");
  tree.write({ new: numbered(9), fresh: "a\nb", empty: "", "*": "", "-p": "" });
  rmSync(join(tree.cwd, "gone"));
  chmodSync(join(tree.cwd, "run"), 0o755);
  symlinkSync(tree.home, join(tree.cwd, "link"));

  const renamed = ["6 6 line 6", "7 7 line 7", "8 8 line 8", "+ 9 line 9"];
  expect(rows(await diff(tree, "new", { from: "old" }))).toEqual(renamed);
  expect(rows(await diff(tree, "gone"))).toEqual(["1 - g"]);
  expect([rows(await diff(tree, "*")), rows(await diff(tree, "-p"))]).toEqual([["1 - star"], ["1 - dash"]]);
  expect((await diff(tree, "run")).mode).toEqual({ before: "100644", after: "100755" });
  expect(rows(await diff(tree, "fresh", { against: "new" }))).toEqual(["+ 1 a", "+ 2 b⊘"]);
  expect(rows(await diff(tree, "empty", { against: "new" }))).toEqual([]);
  expect(rows(await diff(tree, "link", { against: "new" }))).toEqual([`+ 1 ${tree.home}⊘`]);
  for (const path of ["link/.gitconfig", "../home/.gitconfig"]) {
    await expect(diff(tree, path, { against: "new" })).rejects.toThrow("out of the tree");
  }
  await expect(diff(tree, "new", { against: { base: "--output=x" } })).rejects.toThrow("not the id of a commit");
  expect(rows(await diff(tree, "new", { from: "old", against: { commit: tree.commit() } }))).toEqual(renamed);
  const commit = tree.git("rev-list", "--max-parents=0", "HEAD").trim();
  expect(rows(await diff(tree, "README.md", { against: { commit } }))).toEqual(["+ 1 # Demo"]);
});

test("binary and huge changes are named, and a small change to a huge file is shown", async () => {
  const long = numbered(MAX_DIFF_LINES + 10);
  const tree = makeTree({ image: "\0a", long, grown: "" });
  tree.write({ image: "\0b", long: `${long}end\n`, grown: long, "new.bin": "\0", "new.txt": long });
  const kind = async (path, more) => (await diff(tree, path, more)).kind;
  expect([await kind("image"), await kind("new.bin", { against: "new" })]).toEqual(["binary", "binary"]);
  expect([await kind("grown"), await kind("new.txt", { against: "new" })]).toEqual(["huge", "huge"]);
  expect(rows(await diff(tree, "long", { whole: true }))).toHaveLength(4);
});

test("highlighting and marks never alter a line's text or let it become markup", async () => {
  const piece = fc.constantFrom(..."< > & \" ' ` $ { } /* */ a b 1 &lt; 😀 \r \u2028 \x1b <script>".split(" "), " ");
  const line = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(""));
  const holds = async (path, texts) => {
    const [html] = await highlighter.highlight(path, [texts]);
    const lines = html.map((one, at) => ({ kind: at % 2 ? "added" : "removed", html: one }));
    markWords(lines);
    expect(lines.map((one) => textOf(one.html))).toEqual(texts.map(showControlChars));
    expect(lines.filter((one) => /<(?!\/?mark>|\/span>|span class="[\w -]+">)/.test(one.html))).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(fc.constantFrom("a.ts", "a.html", "a.unknown"), fc.array(line), holds), { seed: 5 });
});

test.each([
  ["Makefile", "# note"],
  ["Dockerfile.dev", "FROM x"],
  ["bin/run", "#!/usr/bin/env python3"],
  ["a.erl", "% note"],
])("the language of %s is known", async (path, line) => {
  expect((await highlighter.highlight(path, [[line]]))[0][0]).toContain('<span class="hljs-');
});

test("a file that takes too long to highlight is shown plainly, and the next one is highlighted", async () => {
  const impatient = new Highlighter(500);
  const slow = "a".repeat(500_000);
  expect(await impatient.highlight("a.c", [["int <", slow]])).toEqual([["int &lt;", slow]]);
  expect(await impatient.highlight("a.json", [["1"]])).toEqual([['<span class="hljs-number">1</span>']]);
  impatient.close();
});
