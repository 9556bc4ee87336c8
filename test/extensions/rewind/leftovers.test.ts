import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../../support/wait.ts";
import { makeProject, picture, put, putLarge, startRewinding, write } from "./support.ts";

const numbered = (folder, count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`${folder}/${n}`, ""]));

function withApp() {
  const scratch = makeProject({ "app/a.ts": "a\n", ".gitignore": "*.db\ndata/\nnode_modules/\n" });
  put(scratch.cwd, { ...numbered("app/data", 1001), "app/node_modules/x/index.js": "" });
  putLarge(scratch.cwd, "app/dev.db", 8);
  scratch.git("clone", "-q", ".", "app/nested");
  return scratch;
}

test.each([
  ["mv app web"],
  ["mv app/data dataset; mv app/dev.db dev.bak"],
  ["mv app web", "mkdir deep; mv web deep/er; echo x > deep/er/a.ts"],
  ["mv app/nested/.git old-git"],
])("what has no checkpoint is moved back after %j, and forth by a redo", async (...commands) => {
  const pi = await startRewinding(withApp(), { config: { disabled: ["guard"] } });
  const before = picture(pi.cwd, /^\.git$/);
  for (const command of commands) await pi.run(command);
  const after = picture(pi.cwd, /^\.git$/);
  for (const [command, expected] of [
    [`files ${commands.length}`, before],
    ["redo", after],
    [`files ${commands.length}`, before],
  ]) {
    expect(await pi.rewind(`/rewind ${command}`)).toMatch(/^Re[^\n]* moved[^\n]*$/);
    expect(picture(pi.cwd, /^\.git$/)).toEqual(expected);
  }
  expect(pi.asked).toHaveLength(3);
});

test("a moved file that cannot go back is not removed", async () => {
  const pi = await startRewinding(withApp());
  await pi.run("F=app/dev.db; mv $F kept.bak; echo new > $F");
  await pi.rewind();
  expect([pi.asked[0], statSync(join(pi.cwd, "kept.bak")).size]).toEqual([
    expect.stringMatching(/keep +kept.bak +\(moved here/),
    2 ** 23,
  ]);
});

test("a folder that has an earlier one's inode is not taken for it", async () => {
  const pi = await startRewinding(withApp());
  await pi.run("rm -r app/node_modules; mkdir app/one app/two");
  expect(await pi.rewind()).toContain("No checkpoint can bring back app/node_modules/");
  expect(existsSync(join(pi.cwd, "app/node_modules"))).toBe(false);
});

test("the guard asks about what the agent has made of a file that had no checkpoint", async () => {
  const pi = await startRewinding();
  putLarge(pi.cwd, "film");
  await pi.run("F=film; cp $F packed; rm $F");
  await pi.run("rm packed");
  expect(pi.asked).toEqual([expect.stringContaining("packed (over 50 MB)")]);
});

test.each(["results", "out"])("what the agent added to the ignored %s/ past its limit is named", async (folder) => {
  const scratch = makeProject({ ".gitignore": `${folder}/\n` });
  put(scratch.cwd, numbered(folder, 900));
  const pi = await startRewinding(scratch);
  await pi.run(`cd ${folder}; echo x > 1; seq 1000 1200 | xargs touch`);
  expect(await pi.rewind()).toContain(`What was added to or removed from ${folder}/`);
});

test("a file that was kept stays unticked as the next rewind goes further back, until a redo", async () => {
  const pi = await startRewinding();
  await pi.prompt("first", [write("one", "")]);
  await pi.prompt("second", [write("kept", ""), write("two", "")]);
  await pi.prompt("third", [write("src/a.ts", "agent\n")]);
  put(pi.cwd, { "src/a.ts": "person\n" });
  await pi.rewind("/rewind files", "Yes", "Keep as");
  await pi.rewind("/rewind files", "Choose files", "kept", "Done", "Yes");
  await pi.rewind();
  expect(pi.asked.at(-1)).toMatch(/"first".*keep +kept +\(you kept it before\)/s);
  expect(pi.git("status", "-s")).toBe(" M src/a.ts\n?? kept\n");
  await pi.rewind("/rewind", "escape");
  expect(pi.asked.at(-1)).toMatch(/second · partly taken back.*first · taken back/s);

  for (const command of ["redo", "redo", "files"]) await pi.rewind(`/rewind ${command}`);
  expect(pi.git("status", "-s")).toBe(" M src/a.ts\n?? one\n");
});

test("a job's log does not make each later turn one that changed files", async () => {
  const pi = await startRewinding();
  await pi.run("(while :; do date >> dev.log; sleep 0.02; done) > /dev/null 2>&1 & sleep 0.1");
  await pi.prompt("The real edit", [write("src/a.ts", "x")]);
  const { size } = statSync(join(pi.cwd, "dev.log"));
  await until(() => statSync(join(pi.cwd, "dev.log")).size > size);
  await pi.run("sleep 0.2; touch src");
  await pi.rewind();
  expect([pi.asked, pi.text("src/a.ts")]).toEqual([[expect.stringMatching(/"The real edit".*keep +dev.log/s)], "a\n"]);
});

test("what the person's ! command writes during a call is offered unticked", async () => {
  const pi = await startRewinding();
  const running = pi.run("rm src/a.ts; until [ -e mine ]; do sleep 0.05; done");
  await until(() => !existsSync(join(pi.cwd, "src/a.ts")));
  await pi.send({ type: "bash", command: "echo 1 > mine" });
  await running;
  await pi.rewind();
  expect(pi.git("status", "-s")).toBe("?? mine\n");
});

test("a build that is taken back does not pass for that of the newer source", async () => {
  const pi = await startRewinding(makeProject({ source: "1", ".gitignore": "built\n" }));
  put(pi.cwd, { built: "1" });
  await pi.run("echo 2 > source");
  await pi.run("cp source built");
  await pi.rewind();
  const timeOf = (path) => statSync(join(pi.cwd, path)).mtimeMs;
  expect([pi.text("built"), timeOf("built") < timeOf("source")]).toEqual(["1", true]);
});

test("another branch, and a rebase under way, are named", async () => {
  const scratch = makeProject();
  const commit = (text) => put(scratch.cwd, { "src/a.ts": text }) ?? scratch.git("commit", "-qam", text);
  scratch.git("switch", "-qc", "feature");
  commit("feature");
  scratch.git("switch", "-q", "main");
  commit("main");
  const pi = await startRewinding(scratch);
  await pi.run("git switch feature");
  await pi.rewind("/rewind files", "No");
  await pi.run("git rebase main || true");
  await pi.rewind("/rewind files", "No");
  expect(pi.asked).toEqual([
    expect.stringContaining("The checkout stays on feature. It was on main"),
    expect.stringContaining("A rebase is still under way. `git rebase --abort`"),
  ]);
});

test("a long preview is gathered by folders, with every kind of change in it", async () => {
  const pi = await startRewinding(makeProject({ ...numbered("app/lib", 300), "app/main": "", ".env": "" }));
  await pi.run("mv app web; rm .env; echo x > README.md");
  await pi.rewind();
  expect(pi.asked[0].split("\n").slice(2, 8)).toEqual([
    "  remove    300 files in web/lib/: 0, 1, 10, 100 and 296 more",
    "  remove    web/main",
    "  restore   .env",
    "  revert    README.md",
    "  restore   300 files in app/lib/: 0, 1, 10, 100 and 296 more",
    "  restore   app/main",
  ]);
});
