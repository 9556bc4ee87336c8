import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeScratch } from "../../../support/scratch.ts";
import { until } from "../../../support/wait.ts";
import { client, conversation } from "../../plan/review.ts";
import { bash, changedIn, diffOf, fileIn, makeRepo, numbered, put, review, startIn } from "./support.ts";

const kinds = async (who) => (await who.state()).files.map(({ path, kind }) => `${kind} ${path}`);

test("/diff turn shows one turn's changes, takes comments, and keeps what git ignores from a link", async () => {
  const repo = makeRepo({ ".gitignore": "local.txt\nonce.txt\n", "old.txt": numbered(3), "gone.txt": "g\n" });
  put(repo.cwd, { "local.txt": "plain-one\n", "once.txt": "plain-once\n", "mine.txt": "mine\n" });
  // It was committed by mistake, and only later got a secret.
  repo.git("add", "--force", "local.txt");
  repo.git("commit", "-m", "Oops");
  repo.git("rm", "--cached", "local.txt");
  const pi = await startIn(repo);
  expect(await pi.say("/diff turn")).toContain("No turn of this conversation has changed a file.");
  await pi.prompt("First", [
    bash("echo four >> src/a.txt; mv old.txt new.txt; rm gone.txt; echo plain-two > local.txt"),
  ]);
  repo.commit(repo.cwd, {});
  await pi.prompt("Second", [
    bash("echo five >> src/a.txt; echo clean > once.txt; echo local.txt > .gitignore; echo n > n.txt"),
  ]);
  await pi.prompt("Only talk");

  const second = await review(pi, "/diff turn");
  // Before any page has asked for a diff, so that none is cached.
  const early = pi.model.child('"src/a.txt"\n+5 five\n', ["```json\n[]\n```"]);
  await pi.say("/diff check");
  await until(async () => (await second.state()).agent.check.state !== "running");
  expect([early.requests.length, (await second.state()).prompt]).toEqual([1, "Second"]);
  expect(await changedIn(second, "src/a.txt")).toEqual(["+five"]);
  expect(await kinds(await second.link())).toEqual(["modified src/a.txt", "modified .gitignore", "added n.txt"]);
  const first = await review(pi, "/diff turn 2");
  expect(await kinds(first)).toEqual([
    "modified src/a.txt",
    "deleted gone.txt",
    "modified local.txt",
    "renamed new.txt",
  ]);
  expect(await changedIn(first, "local.txt")).toEqual(["-plain-one", "+plain-two"]);
  expect(
    await first.post("revert", { path: "src/a.txt", version: (await fileIn(first, "src/a.txt")).version }),
  ).toMatchObject({ status: 409 });

  const link = client(/http\S+/.exec(await pi.say("/diff share 127.0.0.1"))[0]);
  expect(await kinds(link)).toEqual(["modified src/a.txt", "deleted gone.txt", "renamed new.txt"]);
  await first.post("comments", { path: "local.txt", start: 1, kind: "replace", replacement: "plain-three" });
  const tries = [
    await diffOf(link, "local.txt"),
    await link.get("file/images?path=local.txt"),
    await link.post("comments", { path: "local.txt", start: 1, text: "x", name: "C" }),
  ];
  expect(tries.map(({ status }) => status)).toEqual([404, 404, 404]);
  expect(JSON.stringify(await link.state())).not.toMatch(/plain-|First/);

  await first.post("comments", { path: "src/a.txt", start: 4, text: "Why four?" });
  const { requests } = await pi.nextTurn([], () => first.post("request-changes"));
  expect(conversation(requests[0])).toMatch(/your turn "First".*On src\/a.txt:4:\n> four\nThe owner: Why four\?/s);

  const child = pi.model.child("They are one turn's", ["```json\n[]\n```"]);
  await pi.say("/diff check");
  await until(async () => (await first.state()).agent.check.state === "done");
  expect(child.requests[0].userMessages.join()).toContain('"src/a.txt"\n+4 four\n');
  expect(child.requests[0].userMessages.join()).not.toContain("plain-");

  expect((await review(pi, (await first.state()).command)).url).toBe(first.url);
  expect(await pi.say("/diff turn 3")).toContain("Only 2 turns of this conversation changed files.");
  expect(await pi.say("/diff turn x")).toContain("given by a number");
  rmSync(join(repo.agentDir, "belay", "checkpoints", "steps"), { recursive: true });
  expect(await pi.say("/diff turn")).toContain("have expired");
});

test("a turn needs no repository, and a link gets no file that one below ignores or encrypts", async () => {
  const scratch = makeScratch({ git: false });
  const inApp = (...args) => scratch.git("-C", join(scratch.cwd, "app"), ...args);
  put(scratch.cwd, { ".gitignore": "top.local\n", "app/.gitattributes": "vault.txt filter=git-crypt\n" });
  inApp("init", "-q");
  put(scratch.cwd, { "app/.git/info/exclude": "app.local\n" });
  const pi = await startIn(scratch);
  await pi.prompt("Write", [
    bash("for f in top.txt top.local app/a.txt app/app.local app/vault.txt; do echo words > $f; done"),
  ]);
  const owner = await review(pi, "/diff turn");
  const link = await owner.link();
  expect((await link.state()).files.map(({ path, withheld }) => [path, withheld])).toEqual([
    ["app/a.txt", undefined],
    ["app/vault.txt", "git stores it encrypted"],
    ["top.txt", undefined],
  ]);
  expect([(await diffOf(link, "app/vault.txt")).status, await changedIn(link, "top.txt")]).toEqual([403, ["+words"]]);
});

test("without the rewind extension, /diff turn says so", async () => {
  const pi = await startIn(makeRepo(), { config: { disabled: ["rewind"] } });
  expect(await pi.say("/diff turn")).toContain("the rewind extension, which is off");
});

test("the page of a turn that is still running catches up when it ends", async () => {
  const pi = await startIn(makeRepo());
  const { promise: late, resolve: finish } = Promise.withResolvers();
  const busy = pi.prompt("Write", [bash("echo 1 > one.txt"), () => late]);
  await until(() => pi.model.requests.length === 2);
  const owner = await review(pi, "/diff turn");
  const stream = await owner.stream();
  expect(await kinds(owner)).toEqual(["added one.txt"]);
  finish(bash("echo 2 > two.txt"));
  await busy;
  await until(() => stream.text.includes("event: review"));
  expect(await kinds(owner)).toEqual(["added one.txt", "added two.txt"]);
});
