import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { opened } from "../../lib/review/subjects.ts";
import { openPage, seriousViolations } from "../../support/browser.ts";
import { startPi } from "../../support/pi.ts";
import { until } from "../../support/wait.ts";
import { button, DRAWN_PLAN, PLAN, select, startReview, submit, write } from "./review.ts";

const whole = (page) => page.getByLabel("Comment on the whole plan");

test("one tab's post leaves another's draft, which outlives Pi and its port, and Approve does not pass over it", async () => {
  const { pi, owner } = await startReview();
  const first = await openPage(owner.url);
  const second = await first.context().newPage();
  await second.goto(owner.url);
  await whole(second).fill("Half a thought");
  await until(async () => (await owner.get("drafts")).drafts.length > 0);
  await first.reload();
  expect(await whole(first).inputValue()).toBe("");
  await whole(first).fill("Posted");
  await whole(first).press("Enter");
  await first.locator(".thread").waitFor();
  await second.reload();
  expect(await whole(second).inputValue()).toBe("Half a thought");
  await expect
    .poll(async () => (await owner.get("drafts")).drafts)
    .toMatchObject([{ value: { text: "Half a thought" } }]);
  await button(first, "Approve").click();
  await button(first, "Approve without it").waitFor();
  await pi.stop("SIGKILL");

  const next = await startPi({ scratch: pi.scratch, args: ["--continue"] });
  expect((await next.prompt("/plan approve")).ui.at(-1).title).toContain("not posted");
  const page = await openPage((await opened(next, "/plan review", "plan")).url);
  expect(await whole(page).inputValue()).toBe("Half a thought");
  await button(page, "Approve").click();
  expect(await seriousViolations(page)).toEqual([]);
  await button(page, "Add it to the note").click();
  const { requests } = await next.nextTurn([], () => button(page, "Approve and start").click());
  expect(requests[0].userMessages.at(-1)).toContain("The owner's note:\nHalf a thought");
});

test("a draft that an earlier release left in the browser is taken into the review", async () => {
  const { owner } = await startReview();
  const page = await openPage(owner.url);
  const key = `belay:plan:${(await owner.state()).id}:owner:new`;
  await page.evaluate((name) => localStorage.setItem(name, '{"kind":"comment","text":"From before"}'), key);
  await page.reload();
  expect(await whole(page).inputValue()).toBe("From before");
  await expect.poll(async () => (await owner.get("drafts")).drafts).toMatchObject([{ value: { text: "From before" } }]);
});

test("a comment that was unticked stays so next round, and the page says when the agent stops without a revision", async () => {
  const { pi, owner } = await startReview();
  for (const text of ["Wanted", "Unwanted"]) await owner.post("comments", { text });
  const page = await openPage(owner.url);
  await button(page, "Request changes").click();
  await page.getByRole("checkbox", { name: "Unwanted" }).uncheck();
  await pi.nextTurn(["I would rather not."], () => button(page, "Send to the agent").click());
  await page.getByText("The agent has stopped without submitting a revision").waitFor();

  await pi.prompt("do it", [write(`${PLAN}\nMore.\n`), submit()]);
  await owner.post("comments", { text: "New" });
  await page.reload();
  await button(page, "Request changes").click();
  const ticks = await page
    .locator("dialog input[type=checkbox]")
    .evaluateAll((boxes) => boxes.map((box) => box.checked));
  expect(ticks).toEqual([false, false, true]);
});

test("a selection over a diagram quotes no hidden source, a pasted screenshot is posted, and a file links to its code", async () => {
  const { pi, owner } = await startReview({
    plan: DRAWN_PLAN.replace("`cache.ts`", "`src/cache.ts:2` and `src/new.ts`"),
  });
  mkdirSync(join(pi.cwd, "src"), { recursive: true });
  writeFileSync(join(pi.cwd, "src/cache.ts"), "first\nsecond\n");
  const page = await openPage(owner.url, { viewport: { width: 1280, height: 1400 } });
  await page.locator(".diagram img").waitFor();
  await select(page, "User", "Steps");
  await page.getByRole("toolbar").waitFor();
  expect(await seriousViolations(page)).toEqual([]);
  await page.keyboard.press("c");
  expect(await page.locator(".composer .quote").textContent()).toMatch(/^User.*\[diagram\]\s+Steps$/s);
  const picture = [...(await page.screenshot())];
  await page.getByLabel("Comment on this text").evaluate((field, bytes) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], "shot.png", { type: "image/png" }));
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, picture);
  await page.getByAltText("Screenshot 1").waitFor();
  const { requests } = await pi.nextTurn([], () => button(page, "Ask agent").click());
  expect(requests[0].userMessages.at(-1)).toMatch(/\[diagram\].*\[Screenshot 1\]/s);
  expect(requests[0].userMessages.at(-1)).not.toContain("flowchart");
  expect((await owner.state()).comments[0].quote).not.toContain("flowchart");
  await page.getByText("The agent stopped without answering here").waitFor();
  expect(await seriousViolations(page)).toEqual([]);

  expect(await page.locator(".code-link").allTextContents()).toEqual(["src/cache.ts:2"]);
  const [files] = await Promise.all([page.context().waitForEvent("page"), page.locator(".code-link").click()]);
  await until(async () => (await files.locator("[data-picked]").allTextContents()).join().includes("second"));
  const link = await owner.link();
  expect([(await link.state()).files, (await link.get("code?path=src/cache.ts")).status]).toEqual([undefined, 403]);
  expect(page.problems).toEqual([]);
});

test("what others do meanwhile takes away no reply box and no selection, and a sign-off is for what was on screen", async () => {
  const { pi, owner } = await startReview();
  const link = await owner.link();
  const { id } = await link.post("comments", { text: "Why?", name: "A" });
  const [page, theirs] = [await openPage(owner.url), await openPage(link.url)];
  await button(page, "Reply").click();
  await page.keyboard.type("Because");
  await link.post("comments/delete", { id });
  await page.getByText("This comment was deleted").waitFor();
  await page.keyboard.type(" And so");
  await until(async () => JSON.stringify(await owner.get("drafts")).includes("Because And so"));
  await page.reload();
  expect(await page.locator(".thread textarea").inputValue()).toBe("Because And so");

  await select(page, "Entries are dropped");
  await button(theirs, "Sign off").click();
  await pi.prompt("more", [write(PLAN.replace("## Goal", "Drop the table.\n\n## Goal")), submit()]);
  await page.getByText("Drop the table.").waitFor();
  expect(await page.evaluate(() => String(getSelection()))).toBe("Entries are dropped");
  await theirs.getByText("It has changed just now").waitFor();
  await button(theirs, "Looks good").click();
  await page.getByText("A: looks good, before the last change").waitFor();
});

test("the drafts of two closed tabs come back one after the other", async () => {
  const { owner } = await startReview();
  const drafts = ["Older", "Newer"].map((text) => ({ slot: "new", tab: text, value: { kind: "comment", text } }));
  await owner.post("drafts", { drafts });
  const page = await openPage(owner.url);
  for (const text of ["Newer", "Older"]) {
    await expect.poll(() => whole(page).inputValue()).toBe(text);
    await whole(page).press("Enter");
  }
  await expect.poll(async () => (await owner.state()).comments).toMatchObject([{ text: "Newer" }, { text: "Older" }]);
  await expect.poll(async () => (await owner.get("drafts")).drafts).toEqual([]);
});
