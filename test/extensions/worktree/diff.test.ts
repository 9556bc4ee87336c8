import { renameSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage, seriousViolations } from "../../support/browser.ts";
import { until } from "../../support/wait.ts";
import { button, client, conversation, startReview } from "../plan/review.ts";
import { makeRepo, put, startIn } from "./support.ts";

const numbered = (amount) => Array.from({ length: amount }, (_, at) => `const line${at + 1} = ${at + 1};\n`).join("");

async function review(pi, command = "/diff") {
  const from = pi.events.length;
  await pi.prompt(command);
  return client(await pi.url(/\/worktree\//, from));
}

test("every kind of change is listed, and a reviewer's link shows those files and no other", async () => {
  const repo = makeRepo({ "old.ts": numbered(20), "moved.txt": "same\n", "gone.txt": "x\n", "touched.txt": "t\n" });
  repo.git("mv", "old.ts", "new.ts");
  renameSync(join(repo.cwd, "moved.txt"), join(repo.cwd, "src", "moved.txt"));
  rmSync(join(repo.cwd, "gone.txt"));
  utimesSync(join(repo.cwd, "touched.txt"), 1, 1);
  put(repo.root, { secret: "the secret" });
  symlinkSync(join(repo.root, "secret"), join(repo.cwd, "link"));
  put(repo.cwd, {
    "new.ts": `${numbered(20)}more\n`,
    "a #%\n深.txt": "1\n2",
    "b.bin": "\0\x01",
    huge: "x\n".repeat(2e6),
    ".env": "the secret",
  });
  const pi = await startIn(repo);
  const owner = await review(pi);
  const link = client((await owner.post("share", { address: "127.0.0.1" })).url);
  const { files } = await link.state();
  const diffOf = (path) => link.get(`file?${new URLSearchParams({ path })}`);
  const rows = await Promise.all(
    files.map(async ({ path, kind, from, added }) => [path, kind, from, added, (await diffOf(path)).diff.kind]),
  );
  expect(rows).toEqual([
    ["src/moved.txt", "renamed", "moved.txt", 0, "text"],
    ["a #%\n深.txt", "untracked", undefined, 2, "text"],
    ["b.bin", "untracked", undefined, undefined, "binary"],
    ["gone.txt", "deleted", undefined, 0, "text"],
    ["huge", "untracked", undefined, undefined, "huge"],
    ["link", "untracked", undefined, undefined, "text"],
    ["new.ts", "renamed", "old.ts", 1, "text"],
  ]);
  expect(JSON.stringify(await diffOf("link"))).not.toContain("the secret");
  for (const path of [".env", "README.md", "../secret", ".git/config", ".", "src", "*", join(repo.root, "secret")]) {
    expect([
      (await diffOf(path)).status,
      (await link.post("comments", { path, start: 1, text: "x", name: "C" })).status,
    ]).toEqual([404, 404]);
  }
  expect((await link.post("request-changes", { note: "x" })).status).toBe(403);
  expect((await owner.post("comments", { path: "new.ts", start: 99, text: "x" })).status).toBe(400);

  repo.commit(repo.cwd, {});
  expect((await link.state()).files).toHaveLength(files.length);
  repo.git("switch", "-c", "private");
  expect(await link.state()).toMatchObject({ files: [], failure: expect.stringContaining("has left main") });
  expect((await (await review(pi, "/diff HEAD~1")).state()).files).toHaveLength(files.length);
  expect(await pi.say("/diff --output=x")).toContain("with one base");
  expect(await pi.say("/diff unshare")).toContain("every link is revoked");
});

test("comments wait for the agent's turn to end, outlive Pi, and keep committed work in view until the review is finished", async () => {
  const repo = makeRepo();
  put(repo.cwd, { "src/a.txt": "one\n2\nthree\n" });
  const pi = await startIn(repo);
  let owner = await review(pi);
  const { version } = await owner.get("file?path=src/a.txt");
  put(repo.cwd, { "src/a.txt": "zero\none\n2\nthree\n" });
  await owner.post("comments", { path: "src/a.txt", start: 2, version, text: "Spell it" });
  await owner.post("comments", { path: "src/a.txt", side: "before", start: 2, text: "This was fine" });
  expect((await owner.post("comments", { path: "src/a.txt", start: 2, version: "other", text: "x" })).status).toBe(409);
  const { promise: late, resolve: finish } = Promise.withResolvers();
  const busy = pi.prompt("work", [() => late]);
  await until(() => pi.model.requests.length === 1);
  await owner.post("request-changes");
  expect(await owner.state()).toMatchObject({
    agent: { isQueued: true },
    comments: [{ sent: false }, { sent: false }],
  });
  finish("done");
  await busy;
  expect(conversation(await until(() => pi.model.requests[1]))).toMatch(
    /On src\/a.txt:3:\n> 2\nThe owner: Spell it.*a.txt:2, as it was before your change:\n> two/s,
  );
  await pi.stop("SIGKILL");

  const next = await startIn(repo);
  owner = await review(next);
  expect((await owner.state()).comments).toMatchObject([{ sent: true, lines: { start: 3 } }, { sent: true }]);
  const began = repo.git("rev-parse", "--short=7", "HEAD").trim();
  repo.commit(repo.cwd, {});
  await next.send({ type: "new_session" });
  owner = await review(next);
  expect(await owner.state()).toMatchObject({ base: began, files: [{ path: "src/a.txt" }], comments: [{}, {}] });
  expect(next.notices().at(-1)).toContain("keeps its base while it has an open comment");
  await owner.post("finish");
  expect(await (await review(next)).state()).toMatchObject({ base: "HEAD", files: [], comments: [] });
});

test("the page says that comments wait until the last of two sends has gone, and the owner's edit goes in its new wording", async () => {
  const repo = makeRepo();
  put(repo.cwd, { "a.txt": "one\n" });
  const pi = await startIn(repo);
  const owner = await review(pi);
  const [first, second] = [Promise.withResolvers(), Promise.withResolvers()];
  pi.model.steps.push(
    () => first.promise,
    () => second.promise,
  );
  await pi.send({ type: "prompt", message: "work" });
  await until(() => pi.model.requests.length === 1);
  for (const text of ["Earlier", "Later"]) {
    const { id } = await owner.post("comments", { text });
    await owner.post("request-changes", { comments: [id] });
  }
  await owner.post("comments/edit", { id: "c2", text: "Reworded" });
  first.resolve("done");
  expect(conversation(await until(() => pi.model.requests[1]))).toContain("The owner: Earlier");
  expect(await owner.state()).toMatchObject({ agent: { isQueued: true }, comments: [{ sent: true }, { sent: false }] });
  second.resolve("done");
  expect(conversation(await until(() => pi.model.requests[2]))).toContain("The owner: Reworded");
  expect(await owner.state()).toMatchObject({ agent: { isQueued: false }, comments: [{ sent: true }, { sent: true }] });
});

test("a plan and a diff are served and shared side by side, and unsharing one leaves the other's link", async () => {
  const { pi, owner: plan } = await startReview();
  const diff = await review(pi);
  const [planLink, diffLink] = [await plan.link(), await diff.link()];
  await planLink.post("comments", { text: "On the plan", name: "A" });
  expect((await diffLink.state()).comments).toEqual([]);
  expect(await pi.say("/diff unshare")).toContain("every link is revoked");
  expect((await diffLink.get("state")).status).toBe(404);
  expect(await pi.say("/diff unshare")).toContain("Nothing is shared");
  expect((await planLink.state()).comments).toMatchObject([{ text: "On the plan" }]);
});

test("the page: context, words, ranges, a draft through an edit, viewed marks, split, the keys and a phone", async () => {
  const repo = makeRepo({ "src/a.ts": numbered(60) });
  const edited = numbered(60).replace("= 30", "= 3000");
  put(repo.cwd, { "src/a.ts": edited, "z.md": "<script>alert(1)</script>\n" });
  const owner = await review(await startIn(repo));
  const page = await openPage(owner.url);
  const line = (number) => page.locator(`[aria-label="src/a.ts"] [data-after="${number}"] .diff-number`).last();
  await page.locator(".added mark", { hasText: "3000" }).waitFor();
  await page.getByText("<script>alert(1)</script>").waitFor();
  expect(await line(1).count()).toBe(0);
  await button(page, "Show 26 unchanged lines").click();

  await line(28).dragTo(line(30));
  await page.getByLabel("Comment on lines 28–30").fill("Why so");
  put(repo.cwd, { "src/a.ts": `// new\n${edited}` });
  await page.getByText("// new").waitFor();
  await page.keyboard.type(" large?\n");
  await page.getByText("On lines 29–31").waitFor();
  expect((await owner.state()).comments).toMatchObject([
    { text: "Why so large?", quote: expect.stringMatching(/^const line28.*3000;$/s) },
  ]);
  expect(await seriousViolations(page)).toEqual([]);

  await page.getByRole("link", { name: "z.md" }).click();
  await page.locator('[aria-label="z.md"] .fold:focus').waitFor();
  await page.keyboard.type("]cBy keys\n");
  await expect
    .poll(async () => (await owner.state()).comments[1])
    .toMatchObject({ path: "z.md", text: "By keys", lines: { start: 1 } });
  await page.locator('[aria-label="z.md"]').getByLabel("Viewed").check();
  await page.reload();
  await page.getByText("1 of 2 viewed").waitFor();
  put(repo.cwd, { "z.md": "other\n", "src/a.ts": numbered(60) });
  await page.getByText("0 of 1 viewed").waitFor();
  await page.getByText("changed since").waitFor();
  await page.getByText("src/a.ts is no longer in this diff. Its changes may have been committed").waitFor();
  await page.keyboard.press("s");
  await page.locator(".diff-pair").first().waitFor();
  await page.setViewportSize({ width: 375, height: 700 });
  await page.emulateMedia({ colorScheme: "dark" });
  expect(
    await page.evaluate(() =>
      [document.body, document.querySelector("main")].some((box) => box.scrollWidth > box.clientWidth),
    ),
  ).toBe(false);
  expect(await seriousViolations(page)).toEqual([]);
});

test("a review keeps its base, follows a renamed new file, is shared from where you are, and ends with its worktree", async () => {
  const repo = makeRepo();
  put(repo.cwd, { "private.txt": "mine\n" });
  const pi = await startIn(repo);
  const main = await review(pi);
  await main.post("comments", { text: "Why?", path: "private.txt", start: 1 });
  renameSync(join(repo.cwd, "private.txt"), join(repo.cwd, "moved.txt"));
  repo.commit(repo.cwd, {});
  await pi.say("/diff");
  expect((await main.state()).comments).toMatchObject([{ path: "moved.txt", outdated: false }]);

  await pi.say("/worktree enter job");
  put(repo.tree("job"), { "job.txt": "work\n" });
  const link = await review(pi, "/diff share 127.0.0.1");
  expect((await link.state()).files.map(({ path }) => path)).toEqual(["job.txt"]);
  await link.post("comments", { text: "Do not merge", name: "Reviewer" });
  const { ui } = await pi.prompt("/worktree merge");
  expect(ui.find(({ method }) => method === "confirm").message).toMatch(/^Its review has 1 open comment/);
  await pi.say("/worktree enter job");
  expect((await (await review(pi)).state()).comments).toEqual([]);
});
