import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage, seriousViolations } from "../../../support/browser.ts";
import { button } from "../../plan/review.ts";
import { makeRepo, numbered, put, review, startIn, TOKEN } from "./support.ts";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==",
  "base64",
);
const svg = (width, more = "") =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="20"><rect width="100%" height="20" fill="teal"/>${more}</svg>\n`;

test("ranges, unfolded lines and the focus hold while comments open and the agent edits", async () => {
  const repo = makeRepo({ "a.txt": numbered(260) });
  const edited = numbered(260).replace("line 130\n", "  changed\n\n");
  put(repo.cwd, { "a.txt": edited });
  const owner = await review(await startIn(repo));
  const page = await openPage(owner.url);
  const line = (number) => page.locator(`[data-after="${number}"] .diff-number`).last();
  const picked = () => page.locator("[data-picked]").count();

  await line(127).click();
  await line(134).click({ modifiers: ["Shift"] });
  await page.getByLabel("Comment on lines 127–134").waitFor();
  expect(await picked()).toBe(9);
  await button(page, "Discard").click();
  await button(page, "Show 126 unchanged lines").click();
  await line(50).click();
  await page.getByLabel("Comment on line 50").waitFor();
  expect([await line(1).count(), await line(100).count()]).toEqual([1, 1]);

  let above = "";
  /** Types around an edit that moves the box. Had it lost the focus, these letters would be shortcuts. */
  const typeThrough = async (text = edited) => {
    await page.keyboard.type("vs");
    const mark = `above ${above.length}`;
    above = `${mark}\n${numbered(110, mark)}${above}`;
    put(repo.cwd, { "a.txt": above + text });
    await page.getByText(mark, { exact: true }).waitFor();
    await page.keyboard.type("vs\n");
  };
  const texts = async () => (await owner.state()).comments.map(({ text }) => text);
  await typeThrough();
  await button(page, "Reply").click();
  await typeThrough();
  await expect.poll(texts).toEqual(["vsvs", "vsvs"]);
  await button(page, "Edit").first().click();
  await typeThrough(edited.replace("line 50\n", ""));
  await expect.poll(texts).toEqual(["vsvsvsvs", "vsvs"]);
  await page.getByText("outdated").waitFor();

  await button(page, "Reply").click();
  await page.keyboard.type("vs");
  renameSync(join(repo.cwd, "a.txt"), join(repo.cwd, "b.txt"));
  await page.locator('[aria-label="b.txt"] textarea:focus').waitFor();
  await page.keyboard.type("vs\n");
  await expect.poll(texts).toEqual(["vsvsvsvs", "vsvs", "vsvs"]);
  expect(page.problems).toEqual([]);
});

test("the page suggests, reverts and undoes, shows what is new, and draws images", async () => {
  const repo = makeRepo({ "a.py": numbered(20), "logo.svg": svg(40), "dot.dat": PNG });
  const edited = numbered(20).replace("line 3\n", "    x = 1\n\n").replace("line 15", "fifteen");
  put(repo.cwd, {
    "a.py": edited,
    "logo.svg": svg(80, "<script>window.top.ran = true</script>"),
    "dot.dat": Buffer.concat([PNG, Buffer.from("more")]),
    "huge.png": Buffer.concat([PNG, Buffer.alloc(6e6)]),
    "key.svg": svg(10, `<!-- ${TOKEN} -->`),
  });
  const owner = await review(await startIn(repo));
  const link = await owner.link();
  const page = await openPage(owner.url);
  const card = page.getByRole("region", { name: "a.py" });
  const line = (number) => card.locator(`[data-after="${number}"] .diff-number`).last();

  await line(3).dragTo(line(4));
  await button(page, "Suggest a change").click();
  expect(await page.getByLabel("Replace it with").inputValue()).toBe("    x = 1\n");
  await page.getByLabel("Replace it with").fill("    x = 2\n");
  await button(card, "Suggest").click();
  await card.locator(".suggestion .added", { hasText: "x = 2" }).waitFor();
  expect((await owner.state()).comments).toMatchObject([{ kind: "replace", replacement: "    x = 2\n" }]);

  const onDisk = () => readFileSync(join(repo.cwd, "a.py"), "utf8");
  await button(card, "Revert the hunk at old line 15").click();
  await expect.poll(onDisk).toBe(edited.replace("fifteen", "line 15"));
  await button(page, "Undo").waitFor();
  expect(await seriousViolations(page)).toEqual([]);
  await button(page, "Undo").click();
  await expect.poll(onDisk).toBe(edited);

  await card.getByText("fifteen").waitFor();
  await button(page, "Undo").waitFor({ state: "detached" });
  put(repo.cwd, { "a.py": `${edited}later\n`, "b.txt": "new\n" });
  await page.getByText("1 changed, 1 new").waitFor();
  await button(page, "Show only what is new").click();
  await expect
    .poll(() => card.locator(".diff-lines .diff-line.added:not(.suggestion *) code").allTextContents())
    .toEqual(["later"]);
  expect(await page.locator(".file").count()).toBe(2);
  await page.setViewportSize({ width: 375, height: 700 });
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await seriousViolations(page)).toEqual([]);
  await button(page, "Mark as seen").click();

  const theirs = await openPage(link.url);
  await theirs.getByRole("link", { name: "logo.svg" }).click();
  for (const text of ["40 × 20", "80 × 20", "It is larger than 5 MiB."]) await theirs.getByText(text).waitFor();
  await expect.poll(() => theirs.getByText("1 × 1").count()).toBe(2);
  expect([await theirs.evaluate("window.ran"), await theirs.getByRole("button", { name: /Revert/ }).count()]).toEqual([
    undefined,
    0,
  ]);
  expect([
    (await link.get("file/images?path=key.svg")).status,
    (await owner.get("file/images?path=key.svg")).status,
  ]).toEqual([403, 200]);
  expect([await seriousViolations(theirs), theirs.problems, page.problems]).toEqual([[], [], []]);
});
