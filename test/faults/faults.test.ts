import { expect, test } from "vitest";
import { startReview } from "../extensions/plan/review.ts";
import { onLinux } from "../support/platform.ts";
import { until } from "../support/wait.ts";
import { churn } from "./churn.ts";
import { killAtRandom } from "./kills.ts";
import { crowd, stall } from "./load.ts";
import { raceForCards } from "./race.ts";

// The quick forms. `npm run bench -- faults` runs the long ones.

test("kill -9 at seeded moments loses no comment, card, message, note or verdict that was acknowledged", async () => {
  const { counts, faults } = await killAtRandom(4, 8);
  expect([faults, Math.min(...Object.values(counts)) >= 4]).toEqual([[], true]);
});

test("eight Pis race for cards while three are killed: one winner each, and nothing acknowledged is lost", async () => {
  expect(await raceForCards(120)).toBeLessThanOrEqual(120);
});

onLinux("reloads, new sessions and moves leak no listener, timer, watcher or child, and Pi exits", async () => {
  const { first, last, exit } = await churn(4);
  expect(first).toMatchObject({ listeners: 0, intervals: 0, children: 0, databases: 0, watches: 1 });
  expect([last, exit]).toEqual([first, { code: 0, stderr: "" }]);
});

onLinux("50 reviewers with open streams lose no comment, and Pi answers meanwhile", async () => {
  const { posted, lost, missed, promptMs } = await crowd(50, 10);
  expect([posted, lost, missed, promptMs.length > 1]).toEqual([500, 0, 0, true]);
});

test("more stalled clients than the share listener takes keep no reviewer out, and cut no stream", async () => {
  const { owner } = await startReview();
  const link = await owner.link();
  const stream = await link.stream();
  const { pathname, host } = new URL(link.url);
  const head = `POST ${pathname}comments HTTP/1.1\r\nHost: ${host}\r\n`;
  const [oldest] = await stall(link.url, 400, "");
  await stall(link.url, 400, head);
  await stall(link.url, 400, `${head}Content-Type: application/json\r\nContent-Length: 99\r\n\r\n{`);
  expect((await link.post("comments", { text: "Still here", name: "Reviewer" })).status).toBe(200);
  await until(() => stream.text.includes("Still here") && oldest.resume().destroyed);
});
