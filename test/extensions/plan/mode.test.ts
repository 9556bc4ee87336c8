import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkout } from "../../../scripts/paths.js";
import { call } from "../../support/model.ts";
import { runPi, startPi } from "../../support/pi.ts";
import { client, conversation, PLAN, submit, write } from "./review.ts";

const touch = () => call("write", { path: "new.txt", content: "x" });
const mayWrite = async (pi) => !(await pi.prompt("write it", [touch()])).results[0].isError;
const status = (pi) => pi.events.findLast(({ method }) => method === "setStatus")?.statusText;
const timesGuided = (request) => conversation(request).split("Plan mode is on, and only").length - 1;

/** Commands that stand in for /tree and /reload, which RPC mode lacks. */
const SESSION_COMMANDS = ["-e", join(import.meta.dirname, "session-commands.ts")];

test("/plan turns the mode on and off, and the model is told once each time", async () => {
  const pi = await startPi();
  expect(timesGuided((await pi.prompt("hello")).requests[0])).toBe(0);
  await pi.prompt("/plan");
  expect(status(pi)).toBe("plan mode (read-only)");
  expect(await mayWrite(pi)).toBe(false);
  expect(await mayWrite(pi)).toBe(false);
  await pi.prompt("/plan");
  expect(status(pi)).toBeUndefined();
  expect(await mayWrite(pi)).toBe(true);
  const last = pi.model.requests.at(-1);
  expect(timesGuided(last)).toBe(1);
  expect(last.userMessages.at(-1)).toMatch(/has left plan mode/);
});

test("the model can enter, even with a write in the same reply, and has no way to leave", async () => {
  const pi = await startPi();
  const { results } = await pi.prompt("go", [
    [call("plan", { action: "enter" }), touch()],
    call("plan", { action: "exit" }),
    touch(),
  ]);
  expect(results.map(({ isError }) => isError)).toEqual([false, true, true, true]);
  expect(results[0].text).toMatch(/Goal[\s\S]*Approach[\s\S]*Steps[\s\S]*Files[\s\S]*Risks[\s\S]*Verify/);
  expect(existsSync(join(pi.cwd, "new.txt"))).toBe(false);
  expect(timesGuided((await pi.prompt("more")).requests[0])).toBe(1);
});

test.each([
  "list all endpoints",
  "share state between workers",
  "share everything",
  "review the auth flow",
  "/etc is full",
])("/plan %s is a request", async (request) => {
  const pi = await startPi();
  const { requests } = await pi.nextTurn([], () => pi.prompt(`/plan ${request}`));
  expect(requests[0].userMessages[0]).toBe(request);
  expect(status(pi)).toMatch(/plan mode/);
});

test("/plan help lists the subcommands and does not enter the mode", async () => {
  const pi = await startPi();
  expect((await pi.prompt("/plan help")).notices.join()).toMatch(/\/plan review +open the review page/);
  expect(status(pi)).toBeUndefined();
});

describe("plan mode survives", () => {
  async function planning(options = {}) {
    const pi = await startPi({ args: SESSION_COMMANDS, ...options });
    await pi.prompt("before plan mode");
    await pi.nextTurn([], () => pi.prompt("/plan add a cache"));
    return pi;
  }
  async function expectPlanning(pi) {
    expect(await mayWrite(pi)).toBe(false);
    expect(status(pi)).toBe("plan mode (read-only)");
    expect(timesGuided(pi.model.requests.at(-1))).toBeGreaterThan(0);
  }

  test("a resume after kill -9", async () => {
    const pi = await planning();
    await pi.stop("SIGKILL");
    await expectPlanning(await startPi({ scratch: pi.scratch, args: ["--continue"] }));
  });

  test.each([0, 1])("a fork from message %i", async (index) => {
    const pi = await planning();
    const { messages } = (await pi.send({ type: "get_fork_messages" })).data;
    await pi.send({ type: "fork", entryId: messages[index].entryId });
    await expectPlanning(pi);
  });

  test("going back in the tree to before it began", async () => {
    const pi = await planning();
    await pi.prompt("/to-first-answer");
    await expectPlanning(pi);
    expect(conversation(pi.model.requests.at(-1))).not.toContain("add a cache");
  });

  test("compaction, after which the model is guided again", async () => {
    const pi = await planning({ settings: { compaction: { keepRecentTokens: 1 } } });
    await pi.prompt("and more");
    expect((await pi.send({ type: "compact" })).success).toBe(true);
    await expectPlanning(pi);
    expect(conversation(pi.model.requests.at(-1))).not.toContain("add a cache");
  });

  test("/reload", async () => {
    const pi = await planning();
    await pi.prompt("/reload-now");
    await expectPlanning(pi);
  });

  test("but not /new, even when the flag began it", async () => {
    const pi = await startPi({ args: ["--belay-plan"] });
    expect(await mayWrite(pi)).toBe(false);
    await pi.send({ type: "new_session" });
    expect(await mayWrite(pi)).toBe(true);
  });
});

describe("in print mode", () => {
  test.each([[["--belay-plan", "add a cache"]], [["add a cache", "--belay-plan"]], [["/plan add a cache"]]])(
    "%j plans, and says where the plan is and how to review it",
    async (args) => {
      const run = await runPi({ args, steps: [write(), [touch(), submit()]] });
      expect([run.code, run.stderr]).toEqual([0, ""]);
      expect(run.requests[0].userMessages[0]).toBe("add a cache");
      expect(existsSync(join(run.cwd, "new.txt"))).toBe(false);
      expect(readFileSync(run.stdout.match(/saved at (.*)/)[1], "utf8")).toBe(PLAN);
      expect(run.stdout).toContain("pi --continue in this folder, then /plan review");
      expect(run.stdout).not.toContain("http");
    },
  );

  test("the way that it names does lead to the review", async () => {
    const { scratch } = await runPi({ args: ["--belay-plan", "go"], steps: [write(), submit()] });
    const pi = await startPi({ scratch, args: ["--continue"] });
    await pi.prompt("/plan review");
    expect(pi.notices()[0]).toMatch(/waiting for your review/);
    expect((await client(await pi.url(/plan/)).state()).markdown).toBe(PLAN);
  });
});

describe("beside other packages", () => {
  const example = join(checkout, "node_modules/@earendil-works/pi-coding-agent/examples/extensions/plan-mode");

  test.each([[[example, checkout]], [[checkout, example]]])(
    "Pi's plan example keeps /plan, and ours is /belay-plan",
    async (packages) => {
      const pi = await startPi({ packages });
      const names = (await pi.send({ type: "get_commands" })).data.commands.map(({ name }) => name);
      expect(names.filter((name) => name.includes("plan")).sort()).toEqual(["belay-plan", "plan"]);
      const { notices } = await pi.nextTurn([write(), submit()], () => pi.prompt("/belay-plan add a cache"));
      expect(notices.join()).toContain("/belay-plan show");
      const { results } = await pi.nextTurn([touch()], () => pi.prompt("/belay-plan approve fresh"));
      expect(results[0].isError).toBe(false);
      expect(pi.notices().filter((notice) => notice.includes("Another package has /plan"))).toHaveLength(1);
    },
  );

  test("disabled, it adds no tool and no command, and its flag is an error and not silently ignored", async () => {
    const config = { disabled: ["plan"] };
    const pi = await startPi({ config });
    const turn = await pi.prompt("/plan");
    expect(turn.handled).toBe(false);
    expect(turn.requests[0].tools).not.toContain("plan");
    const run = await runPi({ config, args: ["go", "--belay-plan"] });
    expect([run.code, run.requests.length]).toEqual([1, 0]);
  });
});
