import { startIn } from "../extensions/worktree/support.ts";
import { openPage } from "../support/browser.ts";
import { openScope } from "../support/cleanup.ts";
import { call } from "../support/model.ts";
import { ratios, timed } from "./figures.ts";
import { makeLargeRepo } from "./many-files.ts";

const ROUNDS = 5;
const QUERIES = ["invoicequeue", "src/billing token 42", "usrrndr"];
/** The time between two keys at 120 words a minute. */
const KEYSTROKE_MS = 100;

export default async function files() {
  const repo = makeLargeRepo();
  const samples = { status: [], command: [], tree: [], marks: [], slowest: [] };
  for (let round = 0; round < ROUNDS; round++) {
    const close = openScope();
    const page = await openPage("about:blank");
    const pi = await startIn(repo);
    await pi.prompt("work", [call("bash", { command: "true" })]);
    repo.git("status");
    samples.status.push(await timed(() => repo.git("status")));
    samples.command.push(await timed(() => pi.prompt("/browse")));
    await page.addInitScript(() => {
      window.seen = {};
      new MutationObserver(() => {
        for (const mark of [".tree summary", ".change-mark"])
          if (document.querySelector(mark)) window.seen[mark] ??= performance.now();
      }).observe(document, { childList: true, subtree: true });
    });
    await page.goto(await pi.url(/\/files\//));
    const seen = await (
      await page.waitForFunction(() => window.seen[".change-mark"] && window.seen, 0, { polling: 200 })
    ).jsonValue();
    samples.tree.push(seen[".tree summary"]);
    samples.marks.push(seen[".change-mark"]);

    await page.keyboard.press("t");
    await page.getByRole("option").nth(10).waitFor();
    const times = await page.evaluate(async (queries) => {
      const all = [];
      for (const query of queries) {
        document.activeElement.select();
        for (const letter of query) {
          const start = performance.now();
          document.execCommand("insertText", false, letter);
          await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
          all.push(performance.now() - start);
        }
        if (!document.querySelector("[role=option] mark")) throw new Error(`Nothing matches ${query}`);
      }
      return all;
    }, QUERIES);
    samples.slowest.push(Math.max(...times));
    await close();
  }
  console.log("100,000 files, a new Pi each round. Against git status; for quick open, the time between two keys.");
  return ratios([
    ["/browse, until it prints the link", samples.command, samples.status],
    ["the first view: the tree is on the page", samples.tree, samples.status, 2],
    ["git's marks are on it too", samples.marks, samples.status],
    ["quick open: the slowest key, until painted", samples.slowest, [KEYSTROKE_MS], 1],
  ]);
}
