import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage, seriousViolations } from "../../../support/browser.ts";
import { until } from "../../../support/wait.ts";
import { button, conversation } from "../../plan/review.ts";
import { fileIn, makeRepo, numbered, put, review, startIn } from "./support.ts";

const card = (page, name) => page.getByRole("region", { name, exact: true });
const line = (page, name, number) => card(page, name).locator(`[data-after="${number}"] .diff-number`).last();

test("a new comment has the lines under a fold, and follows its lines and its file, to the foot and through a restart", async () => {
  const repo = makeRepo({ "a.txt": numbered(60) });
  const edited = numbered(60).replace("line 20\n", "twenty\n").replace("line 50\n", "fifty\n");
  put(repo.cwd, { "a.txt": edited, "new.txt": numbered(3, "new"), "old.txt": Buffer.from("caf\xe8\n", "latin1") });
  const pi = await startIn(repo);
  let owner = await review(pi);
  let page = await openPage(owner.url);
  const last = async () => (await owner.state()).comments.at(-1);
  const typeIn = async (name, text) => {
    await card(page, name).locator("textarea:focus").waitFor();
    await page.keyboard.type(text);
  };

  await line(page, "a.txt", 20).click();
  await line(page, "a.txt", 50).click({ modifiers: ["Shift"] });
  await button(page, "Suggest a change").click();
  const quote = edited.split("\n").slice(19, 50).join("\n");
  expect(await page.getByLabel("Replace it with").inputValue()).toBe(quote);
  await button(page, "Suggest").click();
  await page.getByText("the same as its lines").waitFor();
  await page.getByLabel("Replace it with").fill("short");
  put(repo.cwd, { "a.txt": `top\n${edited}` });
  await page.getByText("Replace lines 21–51").waitFor();
  put(repo.cwd, { "a.txt": `top\n${edited.replace("line 30\n", "line 30\ninside\n")}` });
  await page.getByText("changed since you picked them").waitFor();
  await button(page, "Suggest").click();
  await expect.poll(last).toMatchObject({ quote, outdated: true, lines: { start: 21, end: 52 } });
  const suggestion = { kind: "replace", path: "old.txt", start: 1 };
  const same = [
    await owner.post("comments/edit", { id: (await last()).id, text: "", replacement: quote }),
    await owner.post("comments", { ...suggestion, replacement: "caf‹E8›" }),
  ];
  expect(same.map(({ status }) => status)).toEqual([400, 400]);
  await owner.post("comments", { ...suggestion, replacement: "caf‹E8›s" });
  const told = conversation((await pi.nextTurn([], () => owner.post("request-changes"))).requests[0]);
  expect(told).toMatch(/a.txt:21-52, which then read:.*> caf‹E8›\n\(The file is not UTF-8/s);

  await line(page, "a.txt", 1).click();
  await typeIn("a.txt", "vs");
  renameSync(join(repo.cwd, "a.txt"), join(repo.cwd, "b.txt"));
  await card(page, "b.txt").getByText("twenty").first().waitFor();
  await typeIn("b.txt", "vs\n");
  await expect.poll(last).toMatchObject({ path: "b.txt", text: "vsvs", quote: "top" });
  await line(page, "new.txt", 2).click();
  await typeIn("new.txt", "vs");
  renameSync(join(repo.cwd, "new.txt"), join(repo.cwd, "newer.txt"));
  await card(page, "newer.txt").getByText("new 2").waitFor();
  await typeIn("newer.txt", "vs");
  repo.git("clean", "-qf", "newer.txt");
  await typeIn("The whole diff", "vs");
  expect(await seriousViolations(page)).toEqual([]);
  await page.keyboard.press("Enter");
  await expect.poll(last).toMatchObject({ path: null, text: "`newer.txt, line 2`: vsvsvs" });

  for (const { id } of (await owner.state()).comments) await owner.post("comments/resolve", { id });
  await line(page, "b.txt", 1).click();
  await typeIn("b.txt", "Only a draft");
  await until(async () => JSON.stringify(await owner.get("drafts")).includes("Only a draft"));
  const base = repo.git("rev-parse", "--short=7", "HEAD").trim();
  repo.commit(repo.cwd, {});
  await page.getByText(`against ${base}`).waitFor();
  expect(page.problems).toEqual([]);
  await page.close();
  await pi.stop("SIGKILL");
  owner = await review(await startIn(repo));
  page = await openPage(owner.url);
  expect(await card(page, "b.txt").getByLabel("Comment on line 1").inputValue()).toBe("Only a draft");
});

test("the keys, the filter, sending and a refused revert go by what is on the screen now", async () => {
  const repo = makeRepo();
  put(repo.cwd, { "a.txt": numbered(90), "b.txt": numbered(90), "c.txt": "c\n" });
  const pi = await startIn(repo);
  const owner = await review(pi);
  for (const [path, start] of [
    ["a.txt", 1],
    ["a.txt", 2],
    ["a.txt", 3],
    ["b.txt", 50],
  ])
    await owner.post("comments", { path, start, text: `At ${start}` });
  const page = await openPage(owner.url);
  const lookOf = async (path) => (await fileIn(owner, path)).look;
  const active = (text) => page.locator(".thread.active", { hasText: text }).waitFor();
  await card(page, "a.txt").getByText("At 3").waitFor();
  await page.keyboard.press("]");
  for (const at of [1, 2, 3]) await page.keyboard.press("j").then(() => active(`At ${at}`));
  await page.keyboard.press("e");
  await page.getByText("Resolved ·").waitFor();
  await page.keyboard.press("j");
  await active("At 50");
  await page.keyboard.press("v");
  await expect.poll(() => lookOf("b.txt")).toBe("viewed");

  await line(page, "a.txt", 9).click();
  put(repo.cwd, { "d.txt": "d\n" });
  await button(page, "Show only what is new").click();
  await expect.poll(() => page.locator(".file .fold code").allTextContents()).toEqual(["a.txt", "d.txt"]);
  await card(page, "d.txt").getByLabel("Viewed").check();
  await card(page, "c.txt").waitFor();
  put(repo.cwd, { "e.txt": "e\n" });
  await button(page, "Show only what is new").waitFor();

  await page.getByRole("button", { name: /^Send to agent/ }).click();
  put(repo.cwd, { "f.txt": "f\n" });
  await page.locator('[aria-label="f.txt"]').waitFor();
  const { promise: late, resolve: finish } = Promise.withResolvers();
  const turn = pi.nextTurn([() => late], () => button(page, "Send to the agent").click());
  await expect.poll(() => lookOf("e.txt")).toBeUndefined();
  expect(await lookOf("f.txt")).toBe("new");

  await until(() => pi.model.requests.length === 1);
  await button(card(page, "c.txt"), "Revert file").click();
  await page.getByText("Wait for it").waitFor();
  finish("Done");
  await turn;
  await page.getByText("Wait for it").waitFor({ state: "detached" });
  await button(card(page, "c.txt"), "Revert file").click();
  await page.getByText("Removed the new file c.txt").waitFor();
});

test("closed tabs' drafts come back each on its own line, a posted one does not, and a suggestion grows with its range", async () => {
  const repo = makeRepo({ "a.txt": numbered(6) });
  put(repo.cwd, { "a.txt": numbered(6, "row") });
  const owner = await review(await startIn(repo));
  const { version } = await fileIn(owner, "a.txt");
  await owner.post("comments", { text: "Posted", key: "k" });
  const target = (tab, line) => ({
    slot: "target:a.txt",
    tab,
    value: { side: "after", start: line, end: line, version, quote: `row ${line}` },
  });
  const text = (tab, line) => ({ slot: "new:a.txt", tab, value: { kind: "comment", text: `about ${line}` } });
  const copy = { slot: "new:", tab: "c", value: { kind: "comment", text: "Posted", key: "k" } };
  await owner.post("drafts", { drafts: [target("a", 2), target("b", 5), text("b", 5), text("a", 2), copy] });
  const page = await openPage(owner.url);
  expect(await page.getByLabel("Comment on the whole diff").inputValue()).toBe("");
  for (const line of [2, 5]) {
    expect(await page.getByLabel(`Comment on line ${line}`).inputValue()).toBe(`about ${line}`);
    await button(page, "Discard").click();
  }

  const number = (line) => page.locator(`[data-after="${line}"] .diff-number`).last();
  await number(1).click();
  await button(page, "Suggest a change").click();
  await page.locator("textarea[name=replacement]").fill("ONE");
  await number(3).click({ modifiers: ["Shift"] });
  await expect.poll(() => page.locator("textarea[name=replacement]").inputValue()).toBe("ONE\nrow 2\nrow 3");
});
