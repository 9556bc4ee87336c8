import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../../support/wait.ts";
import { bash, makeProject, picture, put, startRewinding, storeOf, write } from "./support.ts";

const resume = (scratch) => startRewinding(scratch, { args: ["--continue"] });
const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`src/${n % 30}/${n}`, `${n}\n`]));

/** The files of the store that take room of their own. */
function ownFiles(pi) {
  return readdirSync(storeOf(pi), { recursive: true })
    .map((path) => ({ path: join(storeOf(pi), path), stats: statSync(join(storeOf(pi), path)) }))
    .filter(({ stats }) => stats.isFile() && stats.nlink === 1);
}

test("a call that Pi was killed in can be taken back after a resume, and what the person did since stays", async () => {
  const scratch = makeProject();
  put(scratch.cwd, { "src/a.ts": "mine\n" });
  const killed = await startRewinding(scratch);
  killed.model.steps.push(bash("rm -r src; echo x > made; sleep 60"));
  await killed.send({ type: "prompt", message: "Wreck it" });
  await until(() => existsSync(join(scratch.cwd, "made")));
  await killed.stop("SIGKILL");
  const killedAt = Date.now();
  await until(() => Date.now() > killedAt + 400);
  put(scratch.cwd, { later: "1" });

  await (await resume(scratch)).rewind();
  expect(scratch.git("status", "-s")).toBe(" M src/a.ts\n?? later\n");
});

test("a rewind that Pi was killed in is finished at the resume, and can be undone", async () => {
  const scratch = makeProject(many(1500));
  const before = picture(scratch.cwd);
  const killed = await startRewinding(scratch);
  await killed.run("rm -r src");
  killed.send({ type: "prompt", message: "/rewind files" }).catch(() => {});
  await until(() => existsSync(join(scratch.cwd, "src/0/0")), "the first file", undefined, 1);
  await killed.stop("SIGKILL");
  expect(picture(scratch.cwd)).not.toEqual(before);

  const pi = await resume(scratch);
  await until(() => pi.notices().join().includes("which is now finished"));
  expect(picture(scratch.cwd)).toEqual(before);
  await pi.rewind("/rewind redo");
  expect(existsSync(join(scratch.cwd, "src"))).toBe(false);
});

test.each([
  ["loose", "rm -rf .git"],
  ["packed", "rm -rf .git"],
  [
    "packed",
    "git update-ref -d HEAD && git read-tree --empty && git reflog expire --expire=now --all && git gc -q --prune=now",
  ],
])("clean files that are %s are not copied, and come back after %s", async (kept, command) => {
  const scratch = makeProject(Object.fromEntries([1, 2, 3].map((n) => [`src/${n}.bin`, randomBytes(200_000)])));
  if (kept === "packed") scratch.git("gc", "-q");
  const before = picture(scratch.cwd);
  const pi = await startRewinding(scratch);
  await pi.run("rm -r src");
  expect(ownFiles(pi).reduce((sum, { stats }) => sum + stats.size, 0)).toBeLessThan(20_000);
  await pi.prompt("Destroy the repository", [bash(command)]);
  expect(() => scratch.git("cat-file", "-e", "HEAD")).toThrow();
  await pi.stop();

  await (await resume(scratch)).rewind("/rewind files 2");
  expect(picture(scratch.cwd)).toEqual(before);
});

test("a file whose checkpoint is damaged is reported and left alone, and a later try brings it back", async () => {
  const pi = await startRewinding();
  put(pi.cwd, { notes: "my notes\n" });
  await pi.run("echo x | tee notes src/a.ts");
  const { path } = ownFiles(pi).find(({ path, stats }) => path.includes("copies") && stats.size === 9);
  writeFileSync(path, "damaged!\n");
  const { ui } = await pi.prompt("/rewind files");
  expect(ui.at(-1)).toMatchObject({
    notifyType: "error",
    message: expect.stringMatching(/^1 file could NOT be put back: notes \(its checkpoint is missing or damaged\)/),
  });
  expect([pi.text("notes"), pi.text("src/a.ts")]).toEqual(["x\n", "a\n"]);
  expect((await pi.prompt("on")).requests[0].userMessages.join()).toContain("could NOT be put back: notes");

  writeFileSync(path, "my notes\n");
  await pi.rewind("/rewind", "Run echo", "files only");
  expect(pi.text("notes")).toBe("my notes\n");
});

test("a file that is saved while the preview is open is reported and left alone", async () => {
  const pi = await startRewinding();
  await pi.run("echo x | tee src/a.ts src/b.ts");
  const told = await pi.rewind("/rewind files", () => put(pi.cwd, { "src/a.ts": "just saved\n" }) ?? "Yes");
  expect(told).toContain("could NOT be put back: src/a.ts (it changed again after the preview)");
  expect([pi.text("src/a.ts"), pi.text("src/b.ts")]).toEqual(["just saved\n", "b\n"]);
});

test("nothing is written through a symlink that has taken a folder's place", async () => {
  const pi = await startRewinding();
  put(pi.root, { "elsewhere/other": "" });
  await pi.run("rm -r src && ln -s ../elsewhere src");
  await pi.rewind();
  expect([readdirSync(join(pi.root, "elsewhere")), pi.git("status", "-s")]).toEqual([["other"], ""]);
});

test("the agent cannot read, write or delete checkpoints", async () => {
  const pi = await startRewinding(undefined, { config: { guard: { level: "full" } } });
  await pi.run("rm -r src");
  const before = picture(join(storeOf(pi), "steps"));
  const hidden = `S=$(echo ${Buffer.from(storeOf(pi)).toString("base64")} | base64 -d)`;
  const { results } = await pi.prompt("go", [
    write(join(storeOf(pi), "usage.json"), "{}"),
    bash(`rm -rf ${storeOf(pi)}`),
    bash(`${hidden}; rm -rf $S; ls $S/steps`),
    bash(`# outside-sandbox: to clean up\n${hidden}; rm -rf $S; ls $S/steps`),
  ]);
  expect([results.map(({ isError }) => isError), picture(join(storeOf(pi), "steps"))]).toEqual([
    [true, true, true, true],
    before,
  ]);
});

test("if the person deletes the store, the turn says that it has expired, and later turns are covered", async () => {
  const pi = await startRewinding();
  await pi.run("rm src/a.ts");
  rmSync(storeOf(pi), { recursive: true });
  expect(await pi.rewind()).toContain("have expired");
  await pi.run("rm src/b.ts");
  await pi.rewind();
  expect(pi.git("status", "-s")).toBe(" D src/a.ts\n");
});
