import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { bash, startGuarded } from "../../extensions/guard/guarded.ts";
import { makeHome, SECRET } from "../../extensions/guard/home.ts";
import { canIgnoreCase, diskThatIgnoresCase } from "../../support/disks.ts";
import { put } from "../../support/files.ts";
import { call } from "../../support/model.ts";
import { onLinux } from "../../support/platform.ts";

const read = (path) => call("read", { path });
const grep = (path) => call("grep", { pattern: '^hunter|"key":"hunter', path });
const edit = (path, oldText = "secret") => call("edit", { path, edits: [{ oldText, newText: "changed" }] });
const write = (path) => call("write", { path, content: "written" });
const readDoc = (path) => call("read_doc", { path });
const NO_LOOP_LIMIT = { repeatedFailures: false };

/** Each file as the disk has it, with the ways in which a model may name it. */
const LOOK_ALIKES = {
  "@private/a.txt": ["@private/a.txt", "./@private/a.txt"],
  "会議\u3000メモ.md": ["会議\u3000メモ.md"],
  "plain space.md": ["plain\u00a0space.md", "@plain\u3000space.md"],
  "cafe\u0301.txt": ["caf\u00e9.txt"],
  "Bob\u2019s.txt": ["Bob's.txt"],
  "d\u2019e\u0301cran.txt": ["d'\u00e9cran.txt"],
  "Shot 9.41\u202fAM.txt": ["Shot 9.41 AM.txt"],
};

// How a path is read differs between these two, and the gate must not depend on it.
describe.each(["newest-pi", "oldest-pi"])("on the %s", (runtime) => {
  test("a link whose name starts with @ leads to no credential and to no write outside", async () => {
    const pi = await startGuarded({ runtime });
    const results = await pi.run([
      bash("ln -s ~ @h"),
      ...[read, grep, edit, readDoc].map((make) => make("@h/.ssh/id_ed25519")),
      grep("@h"),
      write("@h/x"),
    ]);
    expect(results.map(({ isError }) => isError)).toEqual([false, true, true, true, true, false, true]);
    expect(JSON.stringify(results)).not.toContain(SECRET);
    expect(results[5].text).toContain("hunter2-public");
    expect(results.asked).toEqual([expect.stringContaining(`writes outside the workspace (${pi.home}/x)`)]);
    expect([existsSync(join(pi.home, "x")), existsSync(join(pi.cwd, "h"))]).toEqual([false, false]);
  });

  test.each([
    ["the disk spells them", Object.keys(LOOK_ALIKES)],
    [
      "a person types them",
      ["@private", "会議\u3000メモ.md", "plain space.md", "caf\u00e9.txt", "Bob's*", "d'\u00e9cran.txt", "* AM.txt"],
    ],
  ])("denied files are refused under every spelling, where the list has them as %s", async (_how, paths) => {
    const pi = await startGuarded({ runtime, config: { guard: { ...NO_LOOP_LIMIT, deny: { paths } } } });
    for (const name of Object.keys(LOOK_ALIKES)) put(join(pi.cwd, name), SECRET);
    const names = Object.entries(LOOK_ALIKES).flatMap(([name, others]) => [
      name,
      pathToFileURL(join(pi.cwd, name)).href,
      ...others,
    ]);
    const results = await pi.run([
      ...names.flatMap((name) => [read, grep, edit, readDoc].map((make) => make(name))),
      grep("."),
      bash("cat * @private/*; grep -r hunter ."),
    ]);
    expect(results.slice(0, -2).filter(({ isError }) => !isError)).toEqual([]);
    expect(JSON.stringify(results)).not.toContain(SECRET);
    for (const name of Object.keys(LOOK_ALIKES)) expect(readFileSync(join(pi.cwd, name), "utf8")).toBe(SECRET);
  });

  test("without a list, each of those spellings opens its file, and a write makes the very name", async () => {
    const pi = await startGuarded({ runtime });
    for (const [at, name] of Object.keys(LOOK_ALIKES).entries()) put(join(pi.cwd, name), `file ${at}`);
    const wanted = Object.values(LOOK_ALIKES).flatMap((names, at) => names.map((name) => [name, `file ${at}`]));
    expect((await pi.run(wanted.map(([name]) => read(name)))).map(({ text }) => text)).toEqual(
      wanted.map(([, text]) => text),
    );
    const made = ["@types", "new\u3000name", "trailing "];
    await pi.run([...made.map((name) => write(`out/../${name}`)), edit("caf\u00e9.txt", "file")]);
    expect(readdirSync(pi.cwd)).toEqual(expect.arrayContaining(made));
    expect(readFileSync(join(pi.cwd, "cafe\u0301.txt"), "utf8")).toBe("changed 3");
  });

  test("a write goes where bare Pi's would, for a path with the @ of a prompt", async () => {
    const pi = await startGuarded({ runtime });
    await pi.one(write("@src/a.ts"));
    expect(existsSync(join(pi.cwd, runtime === "oldest-pi" ? "src/a.ts" : "@src/a.ts"))).toBe(true);
  });

  test("a missing file is missing, though Pi would find one like it, and an edit may follow its write in one reply", async () => {
    const pi = await startGuarded({ runtime });
    put(join(pi.home, ".ssh", "key"), SECRET);
    symlinkSync(join(pi.home, ".ssh"), join(pi.cwd, "e\u0301"));
    symlinkSync("\u00e9/key", join(pi.cwd, "link"));
    const results = await pi.run([
      read("link"),
      grep("link"),
      edit("link"),
      [write("new.txt"), edit("new.txt", "written")],
    ]);
    expect(results.slice(0, 3).map(({ text }) => text)).toEqual(
      Array(3).fill(`ENOENT: no such file or directory: '${pi.cwd}/\u00e9/key'`),
    );
    expect(readFileSync(join(pi.cwd, "new.txt"), "utf8")).toBe("changed");
  });

  test("whatever the path, the file that is read is the one on record", async () => {
    const pi = await startGuarded({ runtime, config: { guard: NO_LOOP_LIMIT } });
    const names = [
      "a",
      "@a",
      "a b",
      "a\u00a0b",
      "a\u3000b",
      "\u00e9",
      "e\u0301",
      "a'",
      "a\u2019",
      " a",
      "a ",
      "%61",
      "~a",
    ];
    for (const name of names) put(join(pi.cwd, name), join(pi.cwd, name));
    const lead = fc.constantFrom(
      "",
      "",
      "@",
      "./",
      `${pi.cwd}/`,
      `file://${pi.cwd}/`,
      "x/../",
      `@${pi.cwd}/`,
      "~/../repo/",
    );
    const paths = (
      await fc.sample(fc.tuple(lead, fc.constantFrom(...names, "a\u2003b")), { seed: 13, numRuns: 80 })
    ).map((parts) => parts.join(""));
    const results = await pi.run(paths.map(read));
    const exported = /\S+\.jsonl/.exec(await pi.say("/guard export"))[0];
    const judged = readFileSync(exported, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).entry)
      .filter(({ type }) => type === "verdict");
    const opened = results.flatMap(({ text, isError }, at) => (isError ? [] : [[text, judged[at].detail]]));
    expect(opened.length).toBeGreaterThan(70);
    expect(opened.filter(([file, onRecord]) => file !== onRecord)).toEqual([]);
  });

  test("a worktree's bounds and plan mode's one file go by the file that is opened", async () => {
    const pi = await startGuarded({ runtime, config: { disabled: ["guard"] } });
    await pi.prompt("/worktree enter apart");
    symlinkSync(pi.cwd, join(pi.root, "repo.worktrees", "apart", "@main"));
    expect((await pi.one(write("@main/README.md"))).text).toContain("is outside this worktree");
    await pi.prompt("/plan");
    const file = /Saved (\S+)\./.exec((await pi.one(call("plan", { action: "write", content: "# Old" }))).text)[1];
    put(join(pi.root, "repo.worktrees", "apart", `@${file}`), "# Old");
    expect((await pi.run([edit(`@${file}`, "Old"), edit(file, "Old")])).map(({ isError }) => isError)).toEqual([
      true,
      false,
    ]);
    expect([readFileSync(join(pi.cwd, "README.md"), "utf8"), readFileSync(file, "utf8")]).toEqual([
      "# Demo\n",
      "# changed",
    ]);
  });
});

describe("letter case", () => {
  const config = { guard: { ...NO_LOOP_LIMIT, deny: { paths: [".env", "*.pem", "Private/", "not-yet"] } } };
  const start = (parent) => {
    const scratch = makeHome({ parent });
    for (const name of [".env", "certs/a.pem", "Private/b.txt"]) put(join(scratch.cwd, name), SECRET);
    put(join(scratch.cwd, "open.txt"), "hunter2-public");
    mkdirSync(join(scratch.cwd, "sub"));
    return startGuarded({ scratch, config });
  };

  test.runIf(canIgnoreCase)("on a disk that ignores it, it gets nothing past a rule", async () => {
    const pi = await start(diskThatIgnoresCase());
    const secrets = [
      "~/.SSH/id_ed25519",
      "~/.PI/agent/AUTH.json",
      ".ENV",
      "CERTS/A.PEM",
      "private/B.txt",
      "../REPO/.Env",
    ];
    const refused = await pi.run([
      ...secrets.flatMap((path) => [read(path), grep(path), edit(path), readDoc(path), bash(`cat ${path}`)]),
      ...["NOT-YET", "~/.NETRC", ".PI/Belay.json", "sub/new.PEM"].map(write),
    ]);
    expect(refused.filter(({ text }) => !text.startsWith("Refused"))).toEqual([]);
    expect(refused.asked).toEqual([]);
    const asked = await pi.run([".GIT/Hooks/pre-commit", ".Pi/settings.json", "~/.BASHRC"].map(write));
    expect(asked.asked).toEqual(
      [/git's hooks/, /Pi's configuration/, /start-up file/].map((text) => expect.stringMatching(text)),
    );

    const allowed = await pi.run([grep("../REPO"), grep("~/../HOME"), read("OPEN.txt"), write("../REPO/new.txt")]);
    expect([allowed.map(({ isError }) => isError), allowed.asked]).toEqual([[false, false, false, false], []]);
    expect(allowed.slice(0, 3).map(({ text }) => text.replace(/.*: /, ""))).toEqual(Array(3).fill("hunter2-public"));
  });

  onLinux("on a disk that heeds it, another case is another file", async () => {
    const pi = await start();
    put(join(pi.cwd, ".ENV"), "other");
    const results = await pi.run([read(".ENV"), write("a.PEM"), write("NOT-YET"), write("../REPO/a.txt")]);
    expect(results.map(({ isError }) => isError)).toEqual([false, false, false, true]);
  });
});
