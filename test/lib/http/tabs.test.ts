import { expect, test } from "vitest";
import { startReview } from "../../extensions/plan/review.ts";
import { openPage, seriousViolations } from "../../support/browser.ts";
import { defer } from "../../support/cleanup.ts";
import { until } from "../../support/wait.ts";
import { bufferingProxy } from "./buffering-proxy.js";

/** Twenty tabs of one browser, which share its six connections to the origin. */
async function openTabs(url: string) {
  const first = await openPage(url);
  const tabs = [first];
  while (tabs.length < 20) {
    const tab = await first.context().newPage();
    await tab.goto(url);
    tabs.push(tab);
  }
  const allShow = (text) => Promise.all(tabs.map((tab) => tab.getByText(text).first().waitFor({ timeout: 60_000 })));
  await allShow("Repeated lookups");
  return { tabs, allShow, problems: first.problems };
}

async function behindProxy(url: string) {
  const { origin, pathname } = new URL(url);
  const proxy = await bufferingProxy(() => origin);
  defer(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${proxy.address().port}${pathname}`;
}

test("twenty tabs of the owner's all follow the review, can post, and learn how it ended", async () => {
  const { owner } = await startReview();
  const { tabs, allShow, problems } = await openTabs(owner.url);
  await tabs[19].getByLabel("Comment on the whole plan").fill("From the last tab");
  await tabs[19].keyboard.press("Enter");
  await allShow("From the last tab");
  expect(problems).toEqual([]);
  await owner.post("cancel");
  await allShow("it was cancelled");
}, 240_000);

test("so do twenty of a reviewer's behind a proxy that buffers, and the owner sees them come and go", async () => {
  const { owner } = await startReview();
  const link = await owner.link();
  const url = await behindProxy(link.url);
  const isConnected = async () => (await owner.get("share")).reviewers[0].connected;
  const alone = await openPage(url);
  await alone.waitForRequest(/poll=next/);
  expect(await isConnected()).toBe(true);
  await alone.goto("about:blank");
  await until(async () => !(await isConnected()));

  const { allShow, problems } = await openTabs(url);
  await owner.post("comments", { text: "To all of them" });
  await allShow("To all of them");
  expect(problems).toEqual([]);
  await owner.post("share/stop");
  await allShow("the owner closed this link");
}, 240_000);

test("a dead link is a page in the theme, worded for its reader, and the same whether or not it ever worked", async () => {
  const { owner } = await startReview();
  const [link] = [await owner.link(), await owner.link()];
  await owner.post("share/revoke", { id: link.id });
  const never = (url) => url.replace(/[\w-]+\/$/, `${"x".repeat(22)}/`);
  const answer = async (url) => {
    const response = await fetch(url, { headers: { accept: "text/html" } });
    return [response.status, response.headers.get("content-security-policy"), await response.text()];
  };
  const [, policy] = await answer(owner.url);
  expect(await answer(link.url)).toEqual([404, policy, expect.not.stringMatching(/\bPi\b/)]);
  expect(await answer(link.url)).toEqual(await answer(never(link.url)));

  const page = await openPage(link.url);
  await page.getByText("Ask the owner").waitFor();
  for (const [colorScheme, background] of [
    ["light", "rgb(255, 255, 255)"],
    ["dark", "rgb(13, 17, 23)"],
  ]) {
    await page.emulateMedia({ colorScheme });
    expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe(background);
    expect(await seriousViolations(page)).toEqual([]);
  }
  expect(page.problems).toEqual([`not found: ${link.url}`]);
  await page.goto(never(owner.url));
  await page.getByText("Open the page again from Pi").waitFor();
});
