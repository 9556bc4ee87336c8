import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { defer } from "../../support/cleanup.ts";
import { call, startModel } from "../../support/model.ts";
import { bash, makeProject, put, startRewinding, write } from "./support.ts";

const args = ["-e", join(import.meta.dirname, "session-commands.ts")];

async function afterThreeSteps() {
  const pi = await startRewinding(undefined, { args });
  for (const n of [1, 2, 3]) await pi.prompt(`Step ${n}`, [write("n", `${n}\n`), write(`only-${n}`, "")]);
  const prompts = async () => (await pi.send({ type: "get_fork_messages" })).data.messages;
  return {
    ...pi,
    entryOf: async (text) => (await prompts()).find((each) => each.text === text).entryId,
    files: () => `${pi.git("ls-files", "--others").replaceAll("\n", " ")}${pi.text("n")}`,
  };
}

test("a fork offers to bring the files along, and a rewind in it goes on from there", async () => {
  const pi = await afterThreeSteps();
  await pi.send({ type: "fork", entryId: await pi.entryOf("Step 3") });
  expect([pi.asked, pi.files()]).toEqual([[expect.stringContaining("Bring the files along")], "n only-1 only-2 2\n"]);
  const { requests } = await pi.prompt("Other step", [write("n", "other\n")]);
  expect(requests[0].userMessages.join()).toContain("Files removed: only-3");
  await pi.rewind();
  expect(pi.files()).toBe("n only-1 only-2 2\n");
  await pi.rewind();
  expect(pi.files()).toBe("n only-1 1\n");
});

test("after a fork that left the files, a rewind does not take the other branch's work for its own", async () => {
  const pi = await afterThreeSteps();
  pi.answers.push("No, leave");
  await pi.send({ type: "fork", entryId: await pi.entryOf("Step 3") });
  const { requests } = await pi.prompt("Other step", [write("n", "other\n")]);
  expect(requests[0].userMessages.join()).toContain("left the files");
  await pi.rewind();
  expect(pi.files()).toBe("n only-1 only-2 only-3 3\n");
});

test("/tree takes the files back, to another branch, and forward again", async () => {
  const pi = await afterThreeSteps();
  await pi.prompt("End");
  const end = await pi.entryOf("End");
  await pi.say(`/goto ${await pi.entryOf("Step 2")}`);
  expect(pi.files()).toBe("n only-1 1\n");
  await pi.prompt("Other step", [write("n", "other\n"), write("other", "")]);
  await pi.prompt("Other end");
  const otherEnd = await pi.entryOf("Other end");
  await pi.say(`/goto ${end}`);
  expect(pi.files()).toBe("n only-1 only-2 only-3 3\n");
  expect(await pi.say(`/goto ${otherEnd}`)).toMatch(/^The files came along/);
  expect((await pi.prompt("On")).requests[0].userMessages.at(-2)).toMatch(/^The user moved to this point.*match it/);
  expect([pi.files(), pi.asked.length]).toEqual(["n only-1 other other\n", 3]);
});

test("a turn in which the provider failed and was retried is one turn, from its first call", async () => {
  const model = await startModel();
  let requests = 0;
  const flaky = createServer(async (request, response) => {
    const body = await buffer(request);
    if ([2, 4].includes(++requests)) return void response.writeHead(503).end('{"error":{"message":"overloaded"}}');
    const answer = await fetch(`${model.url}/chat/completions`, { method: "POST", body });
    // Some providers give every call one id.
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end((await answer.text()).replace(/call_\w+/g, "c"));
  }).listen(0, "127.0.0.1");
  await once(flaky, "listening");
  defer(() => flaky.close() && flaky.closeAllConnections());
  const pi = await startRewinding(undefined, {
    model: { ...model, url: `http://127.0.0.1:${flaky.address().port}/v1` },
    settings: { retry: { baseDelayMs: 1, provider: { maxRetries: 0 } } },
  });
  put(pi.cwd, { "src/a.ts": "mine\n" });
  await pi.prompt("go", [write("src/a.ts", "first\n"), bash("rm src/a.ts"), write("src/b.ts", "x")]);
  expect([pi.events.filter(({ type }) => type === "auto_retry_start").length, pi.text("src/b.ts")]).toEqual([2, "x"]);
  await pi.rewind();
  expect([pi.text("src/a.ts"), pi.text("src/b.ts")]).toEqual(["mine\n", "b\n"]);
});

test("another package's tool is covered", async () => {
  const pi = await startRewinding(undefined, { args });
  await pi.use("wipe", {});
  expect(existsSync(join(pi.cwd, "src"))).toBe(false);
  await pi.rewind();
  expect(pi.git("status", "-s")).toBe("");
});

test.each([false, true])(
  "a subagent's changes belong to the turn that started it (background: %s)",
  async (background) => {
    const pi = await startRewinding();
    const meanwhile = () => put(pi.cwd, { mine: "1" }) ?? write("made", "x");
    pi.model.child("child-task", [bash("rm -r src"), meanwhile]);
    await pi.prompt("Delegate", [call("subagent", { agent: "worker", task: "child-task", background })]);
    if (background) await pi.nextTurn([], () => {});
    expect(pi.git("status", "-s")).toContain("?? made");
    await pi.rewind();
    expect([pi.asked, pi.git("status", "-s")]).toEqual([[expect.stringContaining('"Delegate"')], "?? mine\n"]);
  },
);

test("another Pi's changes stay, and one that it made during a call is offered unticked", async () => {
  const scratch = makeProject();
  const one = await startRewinding(scratch);
  const other = await startRewinding(scratch, { model: one.model });
  await other.prompt("before", [write("theirs-before", "")]);
  const waiting = one.run("rm src/a.ts; until [ -e theirs-during ]; do sleep 0.05; done; sleep 0.3");
  await expect.poll(() => existsSync(join(scratch.cwd, "src/a.ts")), { timeout: 20_000 }).toBe(false);
  await other.prompt("during", [write("theirs-during", "")]);
  await waiting;
  await other.prompt("after", [write("theirs-after", "")]);
  await one.rewind();
  expect(one.asked[0]).toMatch(/keep +theirs-during +\(changed while another Pi/);
  expect(scratch.git("status", "-s")).toBe("?? theirs-after\n?? theirs-before\n?? theirs-during\n");
  await other.rewind("/rewind files 3");
  expect(scratch.git("status", "-s")).toBe("");
});

test("what a background job changes after its command is offered unticked", async () => {
  const pi = await startRewinding();
  await pi.run("echo x > made; (until [ -e go ]; do sleep 0.05; done; rm go src/a.ts) > /dev/null 2>&1 &");
  put(pi.cwd, { go: "" });
  await expect.poll(() => existsSync(join(pi.cwd, "src/a.ts")), { timeout: 20_000 }).toBe(false);
  await pi.rewind("/rewind files", "Also take back", "Yes");
  expect(pi.asked[0]).toMatch(/keep +src\/a.ts +\(changed while a background job ran/);
  expect(pi.git("status", "-s")).toBe("");
});
