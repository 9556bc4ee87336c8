import { expect, test } from "vitest";
import { call, startModel } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { until } from "../../support/wait.ts";
import { delegate, entry, held, never, type Pi, startAlone } from "./support.ts";

const backgroundCall = delegate("scout", "#1", { background: true });
const resultsIn = ({ userMessages }: { userMessages: string[] }) =>
  userMessages.filter((text) => text.startsWith("Background work"));
const finished = (pi: Pi) => until(async () => (await pi.prompt("/agents runs")).notices[0].includes("scout done"));
const delivered = (pi: Pi) => pi.waitFor(({ type, message }) => type === "message_end" && message.role === "custom");

async function withErrand(options = {}) {
  const pi = await startAlone(options);
  const answer = held("found it");
  // Not the bare marker, which a request for a summary quotes too.
  const child = pi.model.child("Task:\n#1", [answer.step]);
  const { results } = await pi.prompt("go", [backgroundCall]);
  expect(results[0].text).toContain("will arrive as a message");
  await until(() => child.requests[0]);
  return { pi, release: answer.release };
}

test("the call returns at once, and the result sets an idle agent off", async () => {
  const { pi, release } = await withErrand();
  const { requests } = await pi.nextTurn([], release);
  expect(resultsIn(requests[0])).toEqual([expect.stringContaining('<outside source="subagent scout">\nfound it')]);
});

test("a working agent gets the result between two turns, once", async () => {
  const { pi, release } = await withErrand();
  const work = async () => {
    release();
    await finished(pi);
    return call("read", { path: "README.md" });
  };
  const { requests } = await pi.prompt("work", [work]);
  expect(requests.map((request) => resultsIn(request).length)).toEqual([0, 1]);
  expect(resultsIn((await pi.prompt("more")).requests[0])).toHaveLength(1);
});

test("Escape neither loses a waiting result nor is undone by it", async () => {
  const { pi, release } = await withErrand();
  const turn = pi.prompt("work", [never]);
  release();
  await finished(pi);
  await pi.send({ type: "clear_queue" });
  await pi.send({ type: "abort" });
  await turn;
  await delivered(pi);
  expect((await pi.send({ type: "get_state" })).data.isStreaming).toBe(false);
  expect(pi.model.requests).toHaveLength(3);
  expect(resultsIn((await pi.prompt("go on")).requests[0])).toHaveLength(1);
});

test("a result that comes during a compaction follows it", async () => {
  const { pi, release } = await withErrand({ settings: { compaction: { keepRecentTokens: 1 } } });
  await pi.prompt("something else");
  const summary = async () => {
    release();
    await finished(pi);
    return "a summary";
  };
  const { requests } = await pi.nextTurn([summary], async () =>
    expect((await pi.send({ type: "compact" })).success).toBe(true),
  );
  expect(resultsIn(requests.at(-1))).toHaveLength(1);
});

test.each([
  ["quits", undefined, /scout stopped.*session that started it ended/],
  ["is killed", "SIGKILL" as const, /scout failed.*ended before it did/],
])("when Pi %s first, the resumed conversation is told so, once", async (_how, signal, why) => {
  const { pi } = await withErrand();
  await pi.stop(signal);
  for (const _time of [1, 2]) {
    const resumed = await startAlone({ scratch: pi.scratch, args: ["--continue"] });
    expect(resultsIn((await resumed.prompt("and?")).requests[0])).toEqual([expect.stringMatching(why)]);
    await resumed.stop();
  }
});

test("print mode waits for the result before it exits", async () => {
  const model = await startModel();
  model.child("#1", ["found it"]);
  const steps = [backgroundCall, "waiting", (request) => resultsIn(request).join()];
  const { code, stdout } = await runPi({ model, packages: [], args: ["-e", entry("subagent"), "go"], steps });
  expect([code, stdout]).toEqual([0, expect.stringContaining("found it")]);
});
