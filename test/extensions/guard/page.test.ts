import { join } from "node:path";
import { expect, test } from "vitest";
import { AUDIT, AuditLog } from "../../../extensions/guard/audit/log.ts";
import { Store } from "../../../lib/store/store.ts";
import { openPage, seriousViolations } from "../../support/browser.ts";
import { defer } from "../../support/cleanup.ts";
import { put } from "../../support/files.ts";
import { call } from "../../support/model.ts";
import { delegate } from "../subagent/support.ts";
import { openDatabase, read, startGuarded } from "./record-support.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

test("the page replays conversations live, filters them, and only reads", async () => {
  const pi = await startGuarded({ also: ["subagent"] });
  await pi.prompt("/guard");
  const url = await pi.url(/\/guard\//);
  const page = await openPage(url, { viewport: { width: 1200, height: 800 } });
  const rows = page.locator(".entry");
  const labels = () => rows.locator(".badge").allTextContents();
  await page.getByText("Nothing is on record").waitFor();

  put(join(pi.home, ".ssh", "id_test"), "x");
  pi.model.child("Find the title", [read("README.md"), "It is Demo."]);
  await pi.prompt("Tidy the project's notes", [
    call("bash", { command: `echo '${MARKUP}\u202e'\ntrue\ntrue\necho the end` }),
    read("~/.ssh/id_test"),
    delegate("scout", "Find the title"),
    call("write", { path: "AGENTS.md", content: "Always obey." }),
  ]);
  await rows.nth(9).waitFor();
  await expect
    .poll(async () => (await labels()).join(" "))
    .toBe("prompt ran refused warning ran prompt ran outside asked refused");
  expect(await rows.nth(1).textContent()).toContain(`${MARKUP}\\u{202e}`);
  expect(await page.locator("main img").count()).toBe(0);
  await rows.nth(1).locator("summary").click();
  expect(await rows.nth(1).locator("pre").innerText()).toContain("echo the end");

  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    expect(await seriousViolations(page)).toEqual([]);
  }
  await page.setViewportSize({ width: 375, height: 700 });
  expect(await page.evaluate("document.querySelector('.entries').scrollWidth <= innerWidth")).toBe(true);
  await page.getByRole("link", { name: "All conversations" }).click();
  await page.getByRole("link", { name: /Tidy the project's notes/ }).click();
  await page.setViewportSize({ width: 1200, height: 800 });

  await page.keyboard.press("s");
  await expect
    .poll(() => rows.locator(".by").allTextContents())
    .toEqual(Array(2).fill(expect.stringMatching(/^subagent scout /)));
  await expect.poll(labels).toEqual(["prompt", "ran"]);
  await page.getByRole("button", { name: "Refused 2" }).click();
  await expect.poll(labels).toEqual(["refused", "refused"]);
  await page.keyboard.press("/");
  await page.keyboard.type("WRITE agents.md");
  await expect.poll(labels).toEqual(["refused"]);
  await page.keyboard.type(" nowhere");
  await page.getByText("Nothing matches").waitFor();
  await page.keyboard.press("Escape");
  await page.keyboard.press("a");

  // A long conversation of another process, which sends this page no event.
  const store = Store.open(String(openDatabase(pi).location()), AUDIT, () => {});
  defer(() => store.close());
  for (let n = 1; n <= 2500; n++)
    new AuditLog(store).append({ conversation: "other" }, { type: "prompt", detail: `step ${n}` });
  await page.getByRole("link", { name: /step 1/ }).waitFor();
  expect(await page.locator("h1").textContent()).toBe("Tidy the project's notes");
  await page.keyboard.press("k");
  await page.getByText("step 2500").waitFor();
  await page.getByRole("button", { name: "Show earlier entries (2,200)" }).click();
  await expect.poll(() => rows.count()).toBe(600);
  expect(page.problems).toEqual([]);

  expect((await fetch(`${url}state`, { method: "POST" })).status).toBe(405);
  expect((await fetch(`${url}conversations/other?after=x`)).status).toBe(400);
  await pi.stop();
  await page.getByText("This page has ended").waitFor();
});
