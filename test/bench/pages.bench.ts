import { client, DRAWN_PLAN, startReview } from "../extensions/plan/review.ts";
import { OPENERS, PROBE, probe } from "../faults/support.ts";
import { openPage } from "../support/browser.ts";
import { openScope } from "../support/cleanup.ts";
import { median, table, timed } from "./figures.ts";

const ROUNDS = 5;
const COMMENTS = 30;

/** Until the page has drawn the first answer of one of its routes. */
async function load(page, url) {
  const answered = page.waitForResponse((response) => response.request().resourceType() === "fetch");
  await page.goto(url);
  await answered;
  await page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))");
}

export default async function pages(): Promise<boolean> {
  const figures = new Map();
  const [delays, requests] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const close = openScope();
    const { pi, owner } = await startReview({ plan: DRAWN_PLAN, args: PROBE });
    const page = await openPage("about:blank");
    for (const command of OPENERS) await pi.say(`/${command}`);
    for (const { title, url } of (await probe(pi, "mounts")).filter(({ dir }) => dir)) {
      const known = figures.get(title) ?? { first: [], again: [] };
      for (const which of ["first", "again"]) {
        await page.goto("about:blank");
        known[which].push(await timed(() => load(page, url)));
      }
      const sizes =
        "performance.getEntriesByType('resource').filter(({ name }) => name.includes('/assets/')).map((one) => one.decodedBodySize)";
      figures.set(title, { ...known, KiB: (await page.evaluate(sizes)).reduce((sum, size) => sum + size) / 1024 });
    }

    await load(page, owner.url);
    const colleague = await owner.link();
    for (let index = 0; index < COMMENTS; index++) {
      const text = `Comment ${index}.`;
      await page.evaluate((wanted) => {
        window.shown = new Promise((resolve) =>
          new MutationObserver(() => document.body.textContent.includes(wanted) && resolve()).observe(document.body, {
            childList: true,
            subtree: true,
          }),
        );
      }, text);
      delays.push(
        await timed(() =>
          Promise.all([colleague.post("comments", { text, name: "Reviewer" }), page.evaluate("window.shown")]),
        ),
      );
      requests.push(await timed(() => client(colleague.url).get("none")));
    }
    await close();
  }
  const ms = (samples) => `${median(samples).toFixed(0)} ms`;
  const rows = [...figures].map(([title, { first, again, KiB }]) => [
    title,
    ms(first),
    ms(again),
    `${(median(first) / median(again)).toFixed(1)}×`,
    `${KiB.toFixed(0)} KiB`,
  ]);
  console.log(table([["", "first load", "again", "ratio", "script and styles"], ...rows]));
  const [delay, request] = [delays, requests].map(median);
  console.log(
    `A colleague's comment is in the owner's tab after ${delay.toFixed(1)} ms: ${(delay / request).toFixed(1)}× an empty request.`,
  );
  return true;
}
