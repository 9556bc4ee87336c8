import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage, seriousViolations } from "../../support/browser.ts";
import { button, DRAWN_PLAN, marked, PLAN, select, startReview, submit, write } from "./review.ts";

const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

async function openReview(options = {}, context = {}) {
  const review = await startReview(options);
  const page = await openPage(review.owner.url, context);
  await page.locator(".prose h1").first().waitFor();
  return { ...review, page, comments: async () => (await review.owner.state()).comments };
}

test("a draft survives a reload and a new revision, and lands on its text", async () => {
  const { pi, page, comments } = await openReview();
  await select(page, "Entries are dropped");
  await page.keyboard.press("c");
  await page.getByLabel("Comment on this text").fill("half a thought");
  await page.reload();
  expect(await page.getByLabel("Comment on this text").inputValue()).toBe("half a thought");
  await expect.poll(() => marked(page, "active")).toEqual(["Entries are dropped"]);

  await pi.prompt("more", [write(PLAN.replace("## Goal", "Much more comes first now.\n\n## Goal")), submit()]);
  await page.getByText("Revision 2 has arrived").waitFor();
  await page.getByLabel("Comment on this text").press("Enter");
  await expect.poll(() => marked(page, "comment")).toEqual(["Entries are dropped"]);
  await page.reload();
  expect(await page.getByLabel("Comment on the whole plan").inputValue()).toBe("");
  expect(await comments()).toMatchObject([{ text: "half a thought", revision: 1 }]);
});

test("a draft stays with its own quote when other text is selected", async () => {
  const { page, comments } = await openReview();
  await select(page, "Entries are dropped");
  await page.keyboard.type("cOn the first");
  await page.keyboard.press("Escape");
  await select(page, "Redis");
  await page.keyboard.press("x");
  await page.keyboard.press("Enter");
  await page.locator(".thread").waitFor();
  await page.reload();
  await page.getByRole("list", { name: "Unsent drafts" }).getByText("On the first").click();
  expect(await seriousViolations(page)).toEqual([]);
  await page.keyboard.press("Enter");
  await expect.poll(comments).toMatchObject([
    { kind: "strike", quote: "Redis", text: "" },
    { kind: "comment", quote: "Entries are dropped", text: "On the first" },
  ]);
  expect(await page.locator(".drafts").count()).toBe(0);
});

test("a draft is still there when the review reopens after /reload, and the old tab says that it has ended", async () => {
  const { pi, page } = await openReview({ args: ["-e", join(import.meta.dirname, "session-commands.ts")] });
  await page.getByLabel("Comment on the whole plan").fill("half a thought");
  await pi.prompt("/reload-now");
  await page.locator(".header .badge", { hasText: "Ended" }).waitFor();
  const from = pi.events.length;
  await pi.prompt("/plan review");
  await page.goto(await pi.url(/\/plan\//, from));
  expect(await page.getByLabel("Comment on the whole plan").inputValue()).toBe("half a thought");
});

test("a double click neither confirms a deletion nor resolves the next thread", async () => {
  const { page, owner, comments } = await openReview();
  for (const text of ["one", "two"]) await owner.post("comments", { text });
  await page.getByText("two", { exact: true }).waitFor();
  const twice = async (name, between) => {
    await button(page, name).first().click();
    await between.waitFor();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
  };
  await twice("Delete", button(page, "Delete for good"));
  await button(page, "Keep").click();
  await twice("Resolve", button(page, "Show 1 resolved"));
  // A later write shows that the page has sent all that it was going to.
  await page.getByLabel("Comment on the whole plan").fill("three");
  await page.keyboard.press("Enter");
  await expect.poll(comments).toMatchObject([{ resolved: true }, { resolved: false }, { text: "three" }]);
});

test("keys typed straight after c or r reach the field, with no frame drawn between, and code shows as code", async () => {
  const { page, comments } = await openReview();
  await page.evaluate(() => Object.assign(window, { requestAnimationFrame: () => 0 }));
  await page.keyboard.type("cuse `Map<a>` here\n");
  await page.locator(".thread.active").waitFor();
  expect(await page.locator(".thread code").textContent()).toBe("Map<a>");
  await page.keyboard.type("rbegun");
  await page.keyboard.press("Escape");
  await page.keyboard.type("r, ended\n");
  await expect.poll(comments).toMatchObject([{ text: "use `Map<a>` here" }, { text: "begun, ended", resolved: false }]);
});

test("a missing name takes the focus, a phone shows who is connected, and an edit takes a comment's tick away", async () => {
  const { pi, page, owner } = await openReview({}, PHONE);
  const link = await owner.link();
  const theirs = await openPage(link.url);
  await theirs.getByLabel("Comment on the whole plan").fill("seen");
  await theirs.keyboard.press("Enter");
  await theirs.getByText("Give your name").waitFor();
  await theirs.keyboard.type("Colleague\n");
  await page.locator(".here").getByText("Colleague").waitFor();

  await button(page, "Request changes").tap();
  const tick = page.getByRole("dialog").getByRole("checkbox");
  expect(await tick.isChecked()).toBe(true);
  await link.post("comments/edit", { id: "c1", text: "unseen" });
  await page.getByText("edited just now").waitFor();
  expect(await tick.isChecked()).toBe(false);
  await tick.tap();
  const { requests } = await pi.nextTurn([], () => button(page, "Send to the agent").tap());
  expect(requests[0].userMessages.at(-1)).toContain("unseen");
});

test("an approved plan that is opened again says so before it is approved again", async () => {
  const { pi, owner } = await startReview();
  await pi.nextTurn([], () => owner.post("approve"));
  const from = pi.events.length;
  await pi.prompt("/plan review");
  const page = await openPage(await pi.url(/\/plan\//, from));
  await button(page, "Start again").click();
  await page.getByText("This plan is already approved").waitFor();
  const { requests } = await pi.nextTurn([], () => button(page, "Approve again").click());
  expect(requests[0].userMessages.at(-1)).toMatch(/^The owner approved/);
});

test("Enter during IME composition does not post, and Shift+Enter starts a line", async () => {
  const { page, comments } = await openReview();
  const field = page.getByLabel("Comment on the whole plan");
  await field.focus();
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Input.imeSetComposition", { text: "huancun", selectionStart: 7, selectionEnd: 7 });
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 13 });
  await devtools.send("Input.insertText", { text: "缓存" });
  // Safari's order: the composition has ended, and the key code is 229.
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await field.press("Shift+Enter");
  await page.keyboard.type("ok");
  await field.press("Enter");
  await expect.poll(comments).toMatchObject([{ text: "缓存\nok" }]);
});

test("a thread is replied to, edited, resolved and deleted, and a second tab follows", async () => {
  const { page, owner } = await openReview();
  const other = await openPage(owner.url);
  await select(page, "Redis");
  await button(page.getByRole("toolbar"), "Strike").click();
  await page.getByLabel("Why?").press("Enter");
  await expect.poll(() => marked(other, "strike")).toEqual(["Redis"]);

  await button(page, "Reply").click();
  await page.getByRole("textbox", { name: "Reply" }).fill("Too heavy");
  await page.reload();
  await page.getByRole("textbox", { name: "Reply" }).press("Enter");
  await button(page.locator(".comment", { hasText: "Too heavy" }), "Edit").click();
  await page.getByLabel("Edit the comment").fill("Too costly");
  await page.keyboard.press("Enter");
  await other.getByText("Too costly").waitFor();

  await button(page, "Resolve").click();
  await expect.poll(() => marked(other, "strike")).toEqual([]);
  await button(other, "Show 1 resolved").click();
  await button(other, "Reopen").click();
  for (const text of ["Remove this text.", "Too costly"]) {
    await button(page.locator(".comment", { hasText: text }), "Delete").click();
    await button(page, "Delete for good").click();
  }
  await expect.poll(() => other.locator(".thread").count()).toBe(0);
  await other.reload();
  await other.getByText("Select text in the plan").waitFor();
  expect([...page.problems, ...other.problems]).toEqual([]);
});

test("a comment on repeated words stays on the ones that were selected, and a click there finds its thread", async () => {
  const { page } = await openReview({ plan: "# Twice\n\nFirst: **run it**\n\nSecond: *run* it again" });
  await page.locator(".prose em").dblclick();
  await page.keyboard.press("c");
  await page.getByLabel("Comment on this text").fill("this one");
  await page.keyboard.press("Enter");
  await page.locator(".thread.active").waitFor();
  await page.locator(".prose strong").click({ position: { x: 4, y: 8 } });
  await expect.poll(() => page.locator(".thread.active").count()).toBe(0);
  await page.locator(".prose em").click();
  await page.locator(".thread.active", { hasText: "this one" }).waitFor();
});

test("a review can be done with the keyboard alone", async () => {
  const { pi, page, comments } = await openReview();
  await page.keyboard.press("?");
  await page.getByRole("dialog").getByText("Next thread").waitFor();
  await page.keyboard.press("Escape");
  for (const key of ["]", "]", "}", "c"]) await page.keyboard.press(key);
  await page.keyboard.type("Say why");
  await page.keyboard.press("Enter");
  await expect
    .poll(comments)
    .toMatchObject([{ text: "Say why", quote: "Goal\nRepeated lookups should not reach the database." }]);
  await page.locator(".thread.active").waitFor();
  await page.keyboard.press("e");
  await button(page, "Show 1 resolved").waitFor();
  const { requests } = await pi.nextTurn([], async () => {
    await page.keyboard.press("A");
    await page.getByRole("dialog").waitFor();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
  });
  expect(requests[0].userMessages.at(-1)).toMatch(/^The owner approved/);
});

test("markup and escapes in a plan, a comment and a name stay text", async () => {
  const markup = "<img src=x onerror=alert(1)><script>alert(1)</script>";
  const plan = `# ${markup}\u001b[31m\n\n[x](javascript:alert(1)) ${markup}\n\n\`\`\`mermaid\nflowchart LR\n A[oops -->\n\`\`\`\n`;
  const { page, owner } = await openReview({ plan });
  await (await owner.link()).post("comments", {
    text: `${markup}\u202e`,
    name: "<b onclick=x>A</b>",
    quote: "<script>",
  });
  await page.locator(".thread").getByText(markup, { exact: true }).waitFor();
  expect(await page.locator(".author bdi").textContent()).toBe("<b onclick=x>A</b>");
  expect(await page.locator(".prose h1").textContent()).toBe(markup);
  expect(await page.locator(".diagram.broken pre").textContent()).toContain("A[oops -->");
  expect(await page.locator("body :is(img, script, b, [href^=javascript])").count()).toBe(0);
  expect(page.problems).toEqual([]);
});

test("a page that lost its stream says so, keeps a failed post, and catches up", async () => {
  const { page, owner, comments } = await openReview();
  await page.route(/events|comments/, (route) => route.abort());
  await page.reload();
  await page.getByText("The connection to Pi is lost").waitFor();
  await page.getByLabel("Comment on the whole plan").fill("mine");
  await page.keyboard.press("Enter");
  await page.getByText("Pi did not answer").waitFor();
  await owner.post("comments", { text: "missed" });

  await page.unrouteAll();
  await page.getByText("missed").waitFor();
  await page.getByText("The connection to Pi is lost").waitFor({ state: "detached" });
  await button(page, "Comment").click();
  await expect.poll(comments).toMatchObject([{ text: "missed" }, { text: "mine" }]);
});

test("approving a changed file says so, and shows the change", async () => {
  const { page, file } = await openReview();
  appendFileSync(file, "\nAlso drop the database.\n");
  await button(page, "Approve").click();
  await button(page, "Approve and start").click();
  await page.getByText("Nothing was approved").waitFor();
  await button(page, "Show what changed").click();
  await page.locator(".line.added", { hasText: "Also drop the database." }).waitFor();

  await page.getByText("Threads attach to text on the Plan tab").waitFor();
  await page.getByText("Also drop the database.").last().selectText();
  await page.keyboard.press("c");
  expect(await page.getByLabel("Comment on the whole plan").inputValue()).toBe("> Also drop the database.\n");
});

test("a revoked link's tab says that it has ended, and keeps what was being typed", async () => {
  const { owner } = await startReview();
  const link = await owner.link();
  const page = await openPage(link.url);
  await page.getByLabel("Comment on the whole plan").fill("unsent");
  await owner.post("share/revoke", { id: link.id });
  await page.getByText("This review has ended: the owner closed this link").waitFor();
  expect(await page.getByLabel("Comment on the whole plan").inputValue()).toBe("unsent");
});

test("on a phone nothing spills sideways, a wide diagram scrolls and zooms, and the sheet takes a comment", async () => {
  const chain = Array.from({ length: 12 }, (_, index) => `stage${index}`).join(" --> ");
  const { page, comments } = await openReview(
    { plan: DRAWN_PLAN.replace("lookup --> cache --> database", chain) },
    PHONE,
  );
  expect(
    await page.evaluate(() => [document.documentElement, document.querySelector("main")].map((one) => one.scrollWidth)),
  ).toEqual([360, 360]);
  expect(await page.locator(".diagram .scroll").evaluate((one) => one.scrollWidth > one.clientWidth)).toBe(true);
  await page.locator(".diagram .scroll").tap();
  const width = () => page.locator(".zoomed img").evaluate((image) => image.width);
  const fitted = await width();
  await button(page, "Zoom in").tap();
  expect(await width()).toBeGreaterThan(fitted);
  await button(page, "Close").tap();

  await page.evaluate(() => getSelection().selectAllChildren(document.querySelector(".prose strong")));
  await button(page.getByRole("toolbar"), "Comment").tap();
  await page.getByLabel("Comment on this text").fill("Shorter");
  await page.setViewportSize({ width: 360, height: 340 });
  const [main, panel] = await Promise.all(["main", ".panel"].map((part) => page.locator(part).boundingBox()));
  expect(main.y + main.height).toBeLessThanOrEqual(panel.y + 1);
  await page.setViewportSize(PHONE.viewport);
  await button(page.locator(".new-comment"), "Comment").tap();
  await expect.poll(comments).toMatchObject([{ text: "Shorter", quote: "five minutes" }]);
  expect(await seriousViolations(page)).toEqual([]);
});

test("a plan of 2,000 lines keeps 500 comments on their text across a revision", async () => {
  const lines = Array.from({ length: 2000 }, (_, index) =>
    index % 20 === 0 ? `## Part ${index}` : `- Move table t${index}. Check it.`,
  );
  const { pi, page, owner } = await openReview({ plan: `# Big\n${lines.join("\n")}` });
  const quotes = Array.from({ length: 500 }, (_, index) => `table t${index * 4 + 1}.`);
  for (const quote of quotes) await owner.post("comments", { text: "why?", quote });
  await pi.prompt("more", [write(`# Big\nA new start.\n${lines.join("\n")}`), submit()]);
  await page.getByText("A new start.").waitFor();
  await expect.poll(() => marked(page, "comment")).toEqual(quotes);
  expect(await page.locator(".thread").count()).toBe(500);
});
