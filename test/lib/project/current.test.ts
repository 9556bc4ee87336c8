import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Projects } from "../../../lib/project/projects.ts";
import { client, conversation, submit, write } from "../../extensions/plan/review.ts";
import { put } from "../../support/files.ts";
import { call } from "../../support/model.ts";
import { runPi, startPi } from "../../support/pi.ts";
import { makeScratch } from "../../support/scratch.ts";
import { startTerminal } from "../../support/terminal.ts";
import { until } from "../../support/wait.ts";
import { copy, gitInit, move, remove } from "./folders.ts";

describe("in Pi", () => {
  async function used() {
    const scratch = makeScratch();
    const pi = await startPi({ scratch });
    await pi.say("/board add Schema");
    await pi.say("/memory add Tests need Docker");
    await pi.nextTurn([write(), submit()], () => pi.prompt("/plan add a cache"));
    await client(await pi.url(/\/plan\//)).post("comments", { text: "Why 100?", quote: "100 results" });
    put(join(scratch.cwd, "README.md"), "# Changed\n");
    await client(/http\S+/.exec(await pi.say("/diff"))[0]).post("comments", { text: "On the diff", path: "README.md" });
    const notes = /\S+memory\.md/.exec(await pi.say("/memory list"))[0];
    await pi.stop();
    return { ...scratch, notes };
  }
  const question = (pi) => pi.waitFor(({ method }) => method === "select", "the question");

  test("the board, notes, plans and both reviews follow a rename", async () => {
    const scratch = await used();
    const pi = await startPi({ scratch: { ...scratch, cwd: move(scratch.cwd, join(scratch.root, "renamed")) } });
    const comments = async (command) =>
      (await client(/http\S+/.exec(await pi.say(command))[0]).state()).comments.map(({ text }) => text);
    expect(await pi.say("/board list")).toContain("#1 Schema");
    expect([await comments("/plan review"), await comments("/diff")]).toEqual([["Why 100?"], ["On the diff"]]);
    expect(conversation((await pi.prompt("hello")).requests[0])).toContain("Tests need Docker");
  });

  test("a stranger at the old path gets nothing, by prompt or by tool, is asked until it answers, and nothing is deleted", async () => {
    const scratch = await used();
    remove(scratch.cwd);
    gitInit(scratch, scratch.cwd);
    const steps = [call("read", { path: scratch.notes }), call("bash", { command: "cat ~/.pi/a*/b*/*/mem*" })];
    const printed = await runPi({ scratch, args: ["hello"], steps });
    expect(conversation(printed.requests.at(-1))).not.toContain("Docker");
    expect(printed.stderr).toContain("notes, 1 plan, 1 card and 2 review comments are not used until you say so");

    const asked = await startPi({ scratch, onDialog: ({ options }) => ({ value: options[1] }) });
    expect((await question(asked)).title).toContain("Is this the same project as was here before?");
    await until(() => !new Projects(scratch.agentDir, scratch.cwd).find().isUndecided);
    const later = await startPi({ scratch, onDialog: ({ options }) => ({ value: options[1] }) });
    expect([await later.say("/board list"), existsSync(scratch.notes)]).toEqual([
      expect.not.stringContaining("Schema"),
      true,
    ]);
    expect(later.events.filter(({ method }) => method === "select")).toEqual([]);

    // The answer can be taken back.
    await later.say("/belay project");
    expect(await later.say("/board list")).toContain("#1 Schema");
    await later.stop();
    const last = await startPi({ scratch, onDialog: ({ options }) => ({ value: options.at(-1) }) });
    await last.say("/belay project");
    expect([await last.say("/board list"), existsSync(scratch.notes)]).toEqual(["The board is empty.", true]);
  });

  test("in the terminal, a prompt on the command line waits for the answer, and a yes says what is back", async () => {
    const scratch = await used();
    copy(move(scratch.cwd, join(scratch.root, "backup")), scratch.cwd);
    const terminal = await startTerminal({ scratch, args: ["my first prompt"] });
    await terminal.waitFor("Is this the same project");
    terminal.keys("Enter");
    await terminal.waitFor(/has its notes, 1 plan.* back.*my first prompt/s);
    expect(terminal.model.requests).toEqual([]);
    terminal.keys("Enter");
    expect(conversation(await until(() => terminal.model.requests[0]))).toContain("Tests need Docker");
  });

  test("a yes gives a new clone the old state at once", async () => {
    const scratch = await used();
    copy(move(scratch.cwd, join(scratch.root, "backup")), scratch.cwd);
    const pi = await startPi({ scratch, onDialog: ({ options }) => ({ value: options[0] }) });
    await question(pi);
    await until(async () => (await pi.say("/board list")).includes("#1 Schema"));
    expect(conversation((await pi.prompt("hello")).requests[0])).toContain("Tests need Docker");
  });
});
