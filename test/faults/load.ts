import { once } from "node:events";
import { connect } from "node:net";
import { DRAWN_PLAN, startReview } from "../extensions/plan/review.ts";
import { defer } from "../support/cleanup.ts";
import { until } from "../support/wait.ts";
import { PROBE, probe } from "./support.ts";

/** `reviewers` links, each with an open stream, post `each` comments at once, while Pi is prompted. */
export async function crowd(reviewers: number, each: number) {
  const { pi, owner } = await startReview({ plan: DRAWN_PLAN, args: PROBE });
  await (await owner.link()).post("comments", { text: "warm", name: "First" });
  await pi.prompt("warm");
  const before = await probe(pi, "heap");
  const links = [];
  for (let index = 0; index < reviewers; index++) links.push(await owner.link());
  const streams = await Promise.all(links.map((link) => link.stream()));

  let isOver = false;
  const began = performance.now();
  const posting = Promise.all(
    links.map(async (link, index) => {
      const ids = [];
      for (let at = 0; at < each; at++) {
        const { status, id, error } = await link.post("comments", {
          text: `Comment ${at}`,
          quote: "100 results",
          name: `Reviewer ${index}`,
        });
        if (status !== 200) throw new Error(error);
        ids.push(id);
      }
      return ids;
    }),
  ).finally(() => {
    isOver = true;
  });
  const promptMs = [];
  while (!isOver) {
    const asked = performance.now();
    await pi.prompt("still there?");
    promptMs.push(performance.now() - asked);
  }
  const ids = (await posting).flat();
  const seconds = (performance.now() - began) / 1000;

  const stored = new Set((await owner.state()).comments.map(({ id }) => id));
  const heard = ({ text }) => text.split("event: comments").length - 1;
  await until(() => streams.every((stream) => stream.ended || heard(stream) >= ids.length), "the streams to catch up");
  const missed = streams.filter((stream) => heard(stream) !== ids.length).length;
  await owner.post("cancel");
  await until(async () => (await probe(pi, "holdings")).listeners === 0, "the listeners to close");
  const lost = ids.length - new Set(ids.filter((id) => stored.has(id))).size;
  return { posted: ids.length, lost, missed, promptMs, seconds, heapMiB: [before, await probe(pi, "heap")] };
}

/** Opens connections to `url`'s listener that say `words` and then nothing, and read nothing. */
export async function stall(url: string, amount: number, words: string) {
  const sockets = [];
  for (let index = 0; index < amount; index++) {
    const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
    defer(() => socket.destroy());
    await once(socket, "connect");
    socket.write(words);
    sockets.push(socket);
  }
  return sockets;
}
