import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY_MS } from "../../../lib/runtime/time.ts";
import { until } from "../../support/wait.ts";
import { bash, makeProject, put, putLarge, startRewinding, storeOf, write } from "./support.ts";

const kilobytes = (pi) => Number.parseInt(execFileSync("du", ["-sk", storeOf(pi)], { encoding: "utf8" }), 10);

function withGaps() {
  const scratch = makeProject({ "src/a.ts": "a\n", ".gitignore": "data/\nnode_modules/\ndist/\n*.db\n" });
  put(scratch.cwd, { "src/a.ts": "mine\n", "node_modules/x/index.js": "" });
  for (const folder of ["data", "dist"])
    put(scratch.cwd, Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`${folder}/${n}.csv`, ""])));
  putLarge(scratch.cwd, "media/film.mov");
  putLarge(scratch.cwd, "app.db", 6);
  return scratch;
}

test("what is left out is said once, before the first call that can write", async () => {
  const pi = await startRewinding(withGaps());
  const { notices } = await pi.run("touch a");
  expect(notices).toEqual([
    "Checkpoints leave out app.db (ignored and large), data/ (ignored and large), media/film.mov (over 50 MB), so /rewind cannot bring those back.",
  ]);
  const first = (matches) => pi.events.findIndex(matches);
  expect(first(({ message }) => message === notices[0])).toBeLessThan(
    first(({ type }) => type === "tool_execution_end"),
  );
  expect((await pi.run("touch b")).notices).toEqual([]);
});

test("the guard asks about destroying what is not covered", async () => {
  const pi = await startRewinding(withGaps());
  const calls = {
    "media/film.mov (over 50 MB)": [
      ...["rm -rf media", "rm media/*", "cd media && unlink film.mov", ": > media/film.mov", "git clean -fd"].map(bash),
      ...["cp src/a.ts media/film.mov", "mv media /tmp/", "find . -name '*.mov' -delete"].map(bash),
      ...["truncate -s0 media/film.mov", "git stash -u && git stash drop", "rsync -a --delete src/ media"].map(bash),
      write("media/film.mov", ""),
    ],
    "data (ignored and large)": ["rm -r data", "git clean -fdX", "find data -type f -exec rm {} +"].map(bash),
    ".git (a repository)": ["rm -rf .git", "rm -rf ..", 'rm -rf "$PWD"', "find . -delete"].map(bash),
  };
  for (const [lost, each] of Object.entries(calls)) {
    pi.asked.length = 0;
    pi.answers.push(...each.map(() => "No"));
    await pi.prompt("go", each);
    expect(pi.asked).toEqual(each.map(() => expect.stringContaining(lost)));
  }
  expect(pi.asked[0]).toContain("could destroy what /rewind cannot bring back");
  expect(pi.git("status", "-s", "--ignored")).toBe(
    " M src/a.ts\n?? media/\n!! app.db\n!! data/\n!! dist/\n!! node_modules/\n",
  );
});

test("and only about that", async () => {
  const pi = await startRewinding(withGaps());
  await pi.run(
    "rm -rf node_modules dist",
    "echo x >> media/film.mov; mv media/film.mov film.mov; ln -s data link; rm -rf link",
    "find . -name '*.pyc' -delete; rm -f .git/index.lock; git clean -fd src",
    "truncate -s 60M own.bin; git clone -q . own",
    "rm -rf own.bin own",
    "git stash -q",
    "git stash apply -q && git stash drop",
    "git checkout . && git reset --hard",
    "rm app.db data/7.csv",
  );
  expect(pi.asked).toEqual([]);
  await pi.rewind();
  expect([pi.text("src/a.ts"), pi.text("app.db").length, pi.text("data/7.csv")]).toEqual(["mine\n", 6 * 2 ** 20, ""]);
});

test("it asks before the person's stash or staged version goes", async () => {
  const pi = await startRewinding();
  put(pi.cwd, { "src/a.ts": "stashed\n" });
  pi.git("stash");
  pi.answers.push("No", "No", "No");
  await pi.prompt("go", [bash("git stash drop"), bash("git stash; git stash drop")]);
  put(pi.cwd, { "src/a.ts": "staged\n" });
  pi.git("add", "-A");
  put(pi.cwd, { "src/a.ts": "later\n" });
  await pi.prompt("go", [bash("git reset --hard")]);
  expect(pi.asked).toEqual(
    ["drops a stash", "drops a stash", "src/a.ts (the version that is staged)"].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test("with rewind off, the guard asks before git discards any uncommitted work", async () => {
  const pi = await startRewinding(undefined, { config: { disabled: ["rewind"] } });
  put(pi.cwd, { "src/a.ts": "mine\n" });
  await pi.run("git reset --hard", "git reset --hard");
  expect([pi.asked, existsSync(storeOf(pi))]).toEqual([
    [expect.stringContaining("discards uncommitted changes")],
    false,
  ]);
});

test("what was destroyed without a checkpoint is named, not passed over", async () => {
  const pi = await startRewinding(withGaps());
  await pi.run("F=media; rm -r $F src");
  expect(await pi.rewind()).toContain("No checkpoint can bring back media/film.mov (over 50 MB)");
  expect(pi.text("src/a.ts")).toBe("mine\n");
});

test("the store stays under its limit by dropping the oldest turns", async () => {
  const pi = await startRewinding(undefined, { config: { rewind: { maxMegabytes: 2 } } });
  const versions = [];
  for (let turn = 0; turn < 12; turn++) {
    await pi.run("head -c 400000 /dev/urandom > blob");
    versions.push(pi.text("blob"));
    expect(kilobytes(pi)).toBeLessThan(2048 + 200);
  }
  await pi.rewind();
  expect(pi.text("blob")).toBe(versions.at(-2));
  await pi.rewind("/rewind", "escape");
  expect(pi.asked.at(-1)).toMatch(/\n12\. .*checkpoint expired$/);
});

test("checkpoints go after rewind.days, with the contents that only they needed", async () => {
  const scratch = makeProject();
  put(scratch.cwd, { old: "an old draft\n" });
  const pi = await startRewinding(scratch);
  await pi.run("rm old");
  const steps = join(storeOf(pi), "steps");
  const [name] = readdirSync(steps);
  const longAgo = Date.now() - 15 * DAY_MS;
  renameSync(join(steps, name), join(steps, name.replace(/^\d+_\d+/, `${longAgo}_${longAgo}`)));
  writeFileSync(join(storeOf(pi), "usage.json"), JSON.stringify({ bytes: 0, prunedAt: longAgo }));
  await pi.run("rm src/a.ts");
  const holds = () => execFileSync("sh", ["-c", `grep -rl 'an old draft' ${storeOf(pi)} || true`]).length > 0;
  await until(() => !holds(), "the old content to go");
  await pi.rewind();
  expect([readdirSync(steps).length, pi.text("src/a.ts")]).toEqual([1, "a\n"]);
});
