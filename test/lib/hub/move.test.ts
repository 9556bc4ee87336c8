import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../../../scripts/paths.js";
import { call } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";
import { makeScratch } from "../../support/scratch.ts";

const mover = join(import.meta.dirname, "mover.ts");

test("a move keeps the conversation, pages, share links, the sandbox and a running subagent", async () => {
  const pi = await startPi({ args: ["-e", mover], config: { guard: { level: "full" } } });
  const there = join(pi.root, "there");
  pi.git("worktree", "add", there);
  const where = async () => JSON.parse((await pi.prompt("/where")).notices.join(""));
  const before = await where();
  const { promise: late, resolve: answer } = Promise.withResolvers<string>();
  pi.model.child("the errand", [() => late]);
  await pi.prompt("first words", [
    call("bash", { command: 'echo kept > "$TMPDIR/note"' }),
    call("subagent", { agent: "scout", task: "the errand", background: true }),
    call("plan", { action: "enter" }),
    call("plan", { action: "write", content: "# The plan\n\nText." }),
    call("plan", { action: "submit" }),
  ]);
  await pi.prompt("/plan");
  const review = await pi.url(/\/plan\//);
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: '{"address":"127.0.0.1"}' };
  const { url: shared } = await (await fetch(`${review}share`, post)).json();
  await pi.send({ type: "set_session_name", name: "named" });

  const moved = await pi.prompt(`/move ${there}`);
  expect([moved.errors, moved.notices]).toEqual([[], []]);
  expect(moved.ui.findLast(({ statusKey }) => statusKey === "belay")?.statusText).toContain("in review");
  expect(await where()).toEqual({ ...before, dir: there });
  expect((await pi.send({ type: "get_state" })).data?.sessionName).toBe("named");
  for (const url of [review, shared]) expect((await (await fetch(`${url}state`)).json()).title).toBe("The plan");

  const { results, requests } = await pi.prompt("go on", [call("bash", { command: 'pwd; cat "$TMPDIR/note"' })]);
  expect(results[0]?.text).toBe(`${there}\nkept\n`);
  expect(requests[0]?.userMessages).toContain("first words");
  expect(requests[0]?.tools).toEqual(pi.model.requests[0]?.tools);
  const woken = await pi.nextTurn([], () => answer("found it"));
  expect(woken.requests[0]?.userMessages.at(-1)).toContain("found it");

  await pi.send({ type: "new_session" });
  await expect(fetch(`${review}state`)).rejects.toThrow();
  expect((await where()).conversation).not.toBe(before.conversation);
  expect(pi.stderr()).toBe("");
});

test("a move to where the pack is not loaded is taken back", async () => {
  const scratch = makeScratch();
  const there = join(scratch.root, "there");
  for (const dir of [there, join(scratch.cwd, ".pi")]) mkdirSync(dir);
  const extensions = [mover, join(checkout, "extensions", "plan", "index.ts")];
  writeFileSync(join(scratch.cwd, ".pi", "settings.json"), JSON.stringify({ extensions }));
  const pi = await startPi({ scratch, packages: [], args: ["--approve"] });
  await pi.prompt("/plan");
  expect((await pi.prompt(`/move ${there}`)).notices).toEqual([expect.stringContaining("does not load pi-belay")]);
  expect((await pi.prompt("/where")).notices[0]).toContain(scratch.cwd);
  const { results } = await pi.prompt("write", [call("write", { path: "a", content: "" })]);
  expect(results[0]?.text).toContain("plan mode is read-only");
});
