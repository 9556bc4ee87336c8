import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { bash, makeProject, picture, put, startRewinding, storeOf, write } from "./support.ts";

const LINES = Array.from({ length: 20 }, (_, at) => `line ${at}\n`).join("");

test.each([
  "rm -rf src test/*.js .env notes",
  "git restore src/",
  "sed -i.bak s/absent/x/ notes",
  "git stash -u && git stash drop",
  "git reset --hard && git clean -fdx",
  "chmod -R 700 src && rm link && ln -s nowhere link && mv notes src/notes && mkdir notes",
])("one command brings back what %j did, and nothing was asked", async (command) => {
  const scratch = makeProject({ "src/a.ts": "a\n", "src/b.ts": "b\n", "test/a.js": "t\n", ".gitignore": ".env\n" });
  put(scratch.cwd, { "src/a.ts": "my edit\n", "src/new.ts": "mine\n", ".env": "KEY=1\n", notes: "\xff\r\n" });
  chmodSync(join(scratch.cwd, "src/b.ts"), 0o751);
  symlinkSync("src/a.ts", join(scratch.cwd, "link"));
  const before = picture(scratch.cwd);
  const pi = await startRewinding(scratch);
  await pi.run(command);
  const after = picture(pi.cwd);
  expect(pi.asked).toEqual([]);
  expect(after).not.toEqual(before);

  expect(await pi.rewind()).toMatch(/^Rewound: .*\/rewind redo undoes this/);
  expect(picture(pi.cwd)).toEqual(before);
  expect(await pi.rewind("/rewind redo")).toMatch(/^Redone/);
  expect(picture(pi.cwd)).toEqual(after);
});

test("the preview says what happens to each file, a no changes nothing, and the model is told after a yes", async () => {
  const pi = await startRewinding();
  await pi.prompt("Tidy up", [write("src/a.ts", "new\n"), bash("rm src/b.ts; echo c > c.ts")]);
  expect(await pi.rewind("/rewind files", "Show the changes", "Back", "No")).toBe("Nothing was changed.");
  expect(pi.asked[0]).toMatch(/the turn "Tidy up".*remove +c.ts\n +revert +src\/a.ts\n +restore +src\/b.ts/s);
  expect([pi.asked[1], pi.text("src/a.ts")]).toEqual([expect.stringContaining("-new\n+a"), "new\n"]);

  await pi.rewind();
  const { requests } = await pi.prompt("Go on");
  expect(requests[0].userMessages.join("\n")).toMatch(
    /took back the changes.*"Tidy up".*removed: c.ts.*reverted: src\/a.ts.*restored: src\/b.ts/s,
  );
});

test("the count is of turns that changed files, and each use goes further back", async () => {
  const pi = await startRewinding();
  for (const command of ["echo 1 > n", "echo 2 > n", "cat n", "echo 3 > n", "echo 4 > n", "touch n"])
    await pi.run(command);
  await pi.rewind();
  expect(pi.text("n")).toBe("3\n");
  await pi.rewind("/rewind files 2");
  expect(pi.text("n")).toBe("1\n");
  await pi.rewind("/rewind files 9");
  expect([existsSync(join(pi.cwd, "n")), await pi.rewind()]).toEqual([false, expect.stringContaining("No turn")]);
  for (const expected of ["1\n", "3\n", "4\n"]) {
    await pi.rewind("/rewind redo");
    expect(pi.text("n")).toBe(expected);
  }
  expect(await pi.rewind("/rewind redo")).toBe("There is no rewind to undo.");
});

test.each([
  ["Yes, files and conversation", "1\n", false],
  ["Yes, files only", "1\n", true],
  ["Yes, conversation only", "3\n", false],
])("the list has each prompt with its files, and %j goes back to before one", async (answer, content, remembers) => {
  const pi = await startRewinding();
  for (const n of [1, 2, 3]) await pi.prompt(`Step ${n}`, [write("n", `${n}\n`)]);
  await pi.prompt("Explain");
  const isRemembered = async () => JSON.stringify((await pi.send({ type: "get_messages" })).data).includes('"Step 3"');
  await pi.rewind("/rewind", "Step 2", answer);
  expect(pi.asked[0]).toMatch(/Explain · no files\n.*Step 3 · 1 file: n\n.*Step 2.*\n.*Step 1/);
  expect([pi.text("n"), await isRemembered()]).toEqual([content, remembers]);
  await pi.rewind("/rewind redo");
  expect([pi.text("n"), await isRemembered()]).toEqual(["3\n", true]);
});

test("what the person changed between two calls, or after the turn, stays", async () => {
  const pi = await startRewinding();
  const meanwhile = () => {
    put(pi.cwd, { "src/b.ts": "mine\n", "made/mine": "1" });
    return bash("echo x > made/second");
  };
  await pi.prompt("go", [bash("rm src/a.ts; mkdir made; echo x > made/first"), meanwhile]);
  put(pi.cwd, { later: "2" });
  rmSync(join(pi.cwd, "README.md"));
  await pi.rewind();
  expect(pi.git("status", "-s", "-uall")).toBe(" D README.md\n M src/b.ts\n?? later\n?? made/mine\n");
});

test("what the person changes while a question is open stays", async () => {
  const pi = await startRewinding();
  pi.answers.push(() => {
    put(pi.cwd, { "src/b.ts": "mine\n" });
    return setTimeout(200, "Yes, once");
  });
  await pi.prompt("go", [[bash("rm src/a.ts"), bash("git config a.b c")]]);
  await pi.rewind();
  expect([pi.asked.length, pi.git("status", "-s")]).toEqual([2, " M src/b.ts\n"]);
});

test("a file that is unticked stays, and the model hears of it", async () => {
  const pi = await startRewinding();
  await pi.run("echo x | tee src/a.ts src/b.ts");
  expect(await pi.rewind("/rewind files", "Choose files", "src/b.ts", "Done", "Yes")).toContain(
    "Kept as it is: src/b.ts",
  );
  expect(pi.git("status", "-s")).toBe(" M src/b.ts\n");
  expect((await pi.prompt("on")).requests[0].userMessages.join()).toContain("Kept as it is: src/b.ts");
});

test.each([
  ["Keep as it is", LINES.replace("line 1\n", "agent\n").replace("line 18", "person")],
  ["Undo only the agent's changes", LINES.replace("line 18", "person")],
  ["lose the other changes", LINES],
])("where both changed a file, the person chooses %j", async (answer, expected) => {
  const pi = await startRewinding(makeProject({ f: LINES }));
  await pi.run("sed -i 's/^line 1$/agent/' f");
  const both = pi.text("f").replace("line 18", "person");
  put(pi.cwd, { f: both });
  await pi.rewind("/rewind files", "Yes", answer);
  expect([pi.asked[0], pi.text("f")]).toEqual([expect.stringMatching(/ask +f +\(you or another/), expected]);
  await pi.rewind("/rewind redo");
  expect(pi.text("f")).toBe(both);
});

test("commits are named and kept, and nothing in .git is touched", async () => {
  const pi = await startRewinding();
  const start = pi.git("rev-parse", "HEAD").slice(0, 8);
  await pi.run("echo x > src/a.ts && git commit -qam 'Agent work' && echo y > src/b.ts && git add -A");
  const repository = picture(join(pi.cwd, ".git"));
  const told = await pi.rewind();
  const named = `${pi.git("rev-parse", "HEAD").slice(0, 8)} commit: Agent work\nBefore them the branch was at ${start}`;
  expect([pi.asked[0], told]).toEqual([expect.stringContaining(named), expect.stringContaining(named)]);
  expect([pi.text("src/a.ts"), picture(join(pi.cwd, ".git"))]).toEqual(["a\n", repository]);
});

test("a turn that only reads takes no checkpoint", async () => {
  const pi = await startRewinding();
  await pi.prompt("look", [call("read", { path: "README.md" }), bash("git status; git log -1; ls src | wc -l")]);
  expect(existsSync(storeOf(pi))).toBe(false);
});

test("without a person it changes nothing, and bad arguments get a reason", async () => {
  const scratch = makeProject();
  await runPi({ scratch, args: ["go"], steps: [bash("rm -r src")] });
  const { stdout, stderr } = await runPi({ scratch, args: ["--continue", "/rewind files"] });
  expect([stdout + stderr, existsSync(join(scratch.cwd, "src"))]).toEqual([
    expect.stringContaining("needs your yes"),
    false,
  ]);

  const pi = await startRewinding(scratch, { args: ["--continue"] });
  for (const amount of ["0", "-1", "two", "1.5"])
    expect(await pi.say(`/rewind files ${amount}`)).toContain("takes a number of turns");
  expect(await pi.say("/rewind all")).toContain("There is no /rewind all");
  await pi.rewind();
  expect(readFileSync(join(scratch.cwd, "src/a.ts"), "utf8")).toBe("a\n");
});
