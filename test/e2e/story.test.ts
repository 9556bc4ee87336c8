import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  button,
  conversation,
  DRAWN_PLAN,
  isClosed,
  marked,
  select,
  submit,
  write,
} from "../extensions/plan/review.ts";
import { openPage, seriousViolations } from "../support/browser.ts";
import { call } from "../support/model.ts";
import { startPi } from "../support/pi.ts";

test("the agent plans, the owner and a colleague review, the agent revises, and approval starts the work", async () => {
  const pi = await startPi();
  const cache = call("write", { path: "cache.ts", content: "export {};\n" });

  const planning = await pi.nextTurn(
    [call("bash", { command: "git log --oneline | head -3" }), cache, write(DRAWN_PLAN), submit()],
    () => pi.prompt("/plan add a cache"),
  );
  expect(planning.results.map(({ isError }) => isError)).toEqual([false, true, false, false]);
  expect(planning.results[0].text).toContain("Start");
  expect(planning.results[1].text).toMatch(/^Refused: plan mode is read-only/);
  expect(planning.requests).toHaveLength(4);
  expect(pi.git("status", "--porcelain", "--ignored")).toBe("");

  const url = await pi.url(/\/plan\//);
  const owner = await openPage(url);
  await owner.getByRole("heading", { name: "Add a cache" }).waitFor();
  await owner.locator(".prose .hljs-keyword").first().waitFor();
  await expect.poll(() => owner.locator(".diagram img").evaluate((image) => image.naturalWidth)).toBeGreaterThan(100);

  await select(owner, "five minutes");
  await button(owner.getByRole("toolbar"), "Suggest").click();
  await owner.getByLabel("Replace it with").fill("one minute");
  await owner.keyboard.press("Enter");
  await owner.locator("ins", { hasText: "one minute" }).waitFor();

  await button(owner, "Share").click();
  await owner.getByLabel("Address").selectOption("127.0.0.1");
  await button(owner, "New link").click();
  const link = await owner.getByLabel("Link", { exact: true }).inputValue();
  expect(new URL(link).port).not.toBe(new URL(url).port);
  await expect.poll(() => owner.getByAltText("QR code").evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
  expect(await seriousViolations(owner)).toEqual([]);
  await owner.keyboard.press("Escape");

  const colleague = await openPage(link, { colorScheme: "dark" });
  await colleague.locator("ins", { hasText: "one minute" }).waitFor();
  expect(await button(colleague, "Approve").count()).toBe(0);
  await select(colleague, "Entries are dropped", "Option");
  await colleague.keyboard.press("c");
  await colleague.getByLabel("Comment on this text").fill("What about deletes?");
  await colleague.getByLabel("Your name").fill("Colleague");
  await colleague.keyboard.press("Enter");
  await colleague.getByLabel("Comment on the whole plan").fill("Rewrite it all in Rust");
  await colleague.keyboard.press("Enter");
  await owner.getByText("Rewrite it all in Rust").waitFor();
  await owner.getByLabel("Connected reviewers").getByText("Colleague").waitFor();
  await expect.poll(() => pi.notices()).toContain("Colleague commented: What about deletes?");

  const revised = DRAWN_PLAN.replace("five minutes", "one minute").replace(
    "## Goal",
    "## Scope\n\nOnly users.\n\n## Goal",
  );
  const reply = call("plan", { action: "reply", comment: "c2", text: "A delete saves the user too." });
  const revising = await pi.nextTurn([[reply, write(revised), submit()]], async () => {
    await button(owner, "Request changes").click();
    await owner.getByRole("checkbox", { name: /Rust/ }).uncheck();
    await owner.getByLabel("A note to the agent").fill("Keep it small.");
    expect(await seriousViolations(owner)).toEqual([]);
    await button(owner, "Send to the agent").click();
  });
  expect(revising.requests).toHaveLength(1);
  const feedback = conversation(revising.requests[0]);
  expect(feedback).toContain("> five minutes");
  expect(feedback).toContain("The owner: Replace it with:\n```\none minute\n```");
  expect(feedback).toContain('<outside source="colleague Colleague">\nWhat about deletes?\n</outside>');
  expect(feedback).toContain("Keep it small.");
  expect(feedback).not.toContain("Rust");

  for (const page of [owner, colleague]) {
    await page.getByRole("heading", { name: "Scope" }).waitFor();
    await page.getByText("A delete saves the user too.").waitFor();
    await page.locator(".thread", { hasText: "five minutes" }).getByText("Outdated").waitFor();
    await expect
      .poll(() => marked(page, "comment"))
      .toEqual([expect.stringMatching(/^Entries are dropped.*saved\.\s+Option$/)]);
    expect(await seriousViolations(page)).toEqual([]);
    await button(page, "See what changed").click();
    await page.locator(".line.removed mark", { hasText: "five" }).waitFor();
    expect(await seriousViolations(page)).toEqual([]);
  }

  const step = (number) => call("plan", { action: "step", step: number, status: "done" });
  const working = await pi.nextTurn([cache, step(1), "Done."], async () => {
    expect(existsSync(join(pi.cwd, "cache.ts"))).toBe(false);
    await button(owner, "Approve").click();
    expect(await seriousViolations(owner)).toEqual([]);
    await button(owner, "Approve and start").click();
  });
  expect(conversation(working.requests[0])).toContain("The owner approved revision 2");
  expect(readFileSync(join(pi.cwd, "cache.ts"), "utf8")).toBe("export {};\n");
  expect(working.ui.findLast(({ method }) => method === "setWidget").widgetLines).toEqual([
    "Add a cache 1/3",
    "✓ 1. Write cache.ts",
    "○ 2. Use it in the lookup",
    "○ 3. Add tests",
  ]);
  for (const page of [owner, colleague]) {
    await page.getByText("This review has ended: the plan was approved").waitFor();
    expect(page.problems).toEqual([]);
  }
  await isClosed(url);
  await isClosed(link);

  // The provider's prompt cache holds only if each request starts with the one before it.
  const { requests } = pi.model;
  for (const [index, { body }] of requests.slice(1).entries()) {
    const before = requests[index].body;
    expect(body.tools).toEqual(before.tools);
    expect(body.messages.slice(0, before.messages.length)).toEqual(before.messages);
  }
  const session = readFileSync((await pi.send({ type: "get_state" })).data.sessionFile, "utf8");
  for (const token of [url, link].map((one) => one.split("/").at(-2))) {
    expect(session + JSON.stringify(requests)).not.toContain(token);
  }
});
