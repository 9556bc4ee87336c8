import { DRAWN_PLAN, startReview } from "../extensions/plan/review.ts";
import { openPage } from "../support/browser.ts";
import { openScope } from "../support/cleanup.ts";
import { frameTime, median, table, timed } from "./figures.ts";

const ROUNDS = 3;
/** Smooth: a frame of scrolling or typing takes at most this many times what it takes on a small plan. */
const BUDGET = 2;

const line = (index) =>
  index % 20 === 0
    ? `## Part ${index}`
    : `- Move table t${index}. Check **it** with \`check(${index})\` before the next.`;
const LARGE = `# Large\n${Array.from({ length: 2000 }, (_, index) => line(index)).join("\n")}`;

async function measure(plan, quotes) {
  const { owner } = await startReview({ plan });
  for (const quote of quotes) await owner.post("comments", { text: "Why this one, and why now?", quote });
  const page = await openPage(owner.url);
  const shows = (threads) =>
    page.waitForFunction((count) => document.querySelectorAll(".thread").length === count, threads);
  await shows(quotes.length);

  const load = await timed(() => page.reload().then(() => shows(quotes.length)));
  const scroll = await frameTime(page, 'document.querySelector("main").scrollBy(0, 60)');
  await page.locator(".new-comment textarea").focus();
  const typing = await frameTime(page, 'document.execCommand("insertText", false, "x")');
  const arrivals = [];
  for (let extra = 1; extra <= 9; extra++) {
    arrivals.push(
      await timed(() => owner.post("comments", { text: "One more" }).then(() => shows(quotes.length + extra))),
    );
  }
  return { scroll, typing, arrival: median(arrivals), load };
}

export default async function review() {
  const sizes = [
    { plan: DRAWN_PLAN, quotes: ["Redis"], samples: [] },
    { plan: LARGE, quotes: Array.from({ length: 500 }, (_, index) => `table t${index * 4 + 1}.`), samples: [] },
  ];
  for (let round = 0; round < ROUNDS; round++) {
    for (const { plan, quotes, samples } of sizes) {
      const close = openScope();
      samples.push(await measure(plan, quotes).finally(close));
    }
  }
  const figures = {
    scroll: "a frame of scrolling",
    typing: "a frame of typing",
    arrival: "a comment, from post to page",
    load: "loading the page",
  };
  let holds = true;
  const rows = Object.entries(figures).map(([key, label]) => {
    const [small, large] = sizes.map(({ samples }) => median(samples.map((sample) => sample[key])));
    const budgeted = key === "scroll" || key === "typing";
    if (budgeted && large / small > BUDGET) holds = false;
    return [
      label,
      `${small.toFixed(0)} ms`,
      `${large.toFixed(0)} ms`,
      `${(large / small).toFixed(2)}×`,
      budgeted ? `${BUDGET}×` : "",
    ];
  });
  console.log(table([["", "small plan", "2,000 lines, 500 comments", "ratio", "budget"], ...rows]));
  return holds;
}
