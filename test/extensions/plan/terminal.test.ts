import { globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { makeScratch } from "../../support/scratch.ts";
import { startTerminal } from "../../support/terminal.ts";
import { until } from "../../support/wait.ts";
import { client, PLAN, submit, write } from "./review.ts";

test("the terminal shows the mode, the URL, a colleague's comment and the progress, at 80 columns", async () => {
  const terminal = await startTerminal({ columns: 80, rows: 70 });
  const enter = (text) => {
    terminal.type(text);
    terminal.keys("Enter");
  };
  terminal.keys("C-M-l");
  await terminal.waitFor("plan mode (read-only)");

  terminal.model.steps.push(write(PLAN.replace("Add tests", "Add \u001b[2J\u001b[5mtests")), submit());
  enter("add a cache");
  const [url] = (await terminal.waitFor("plan mode (in review)").then(() => terminal.waitFor("decide here"))).match(
    /http:\S+/,
  );
  const link = await client(url).link();
  await link.post("comments", { name: "Colleague", text: "\u001b[2JLooks fine" });
  expect(await terminal.waitFor("Colleague commented: Looks fine")).toContain(url);

  terminal.model.steps.push(call("plan", { action: "step", step: 1, status: "done" }), "One done.");
  enter("/plan approve");
  const screen = await terminal.waitFor("One done.");
  expect(screen).toContain("Approved: Add a cache (revision 1)");
  expect(screen).toMatch(/Add a cache 1\/3\s+✓ 1\. Write cache\.ts\s+○ 2\. Use it in the lookup\s+○ 3\. Add tests/);
  expect(screen).not.toContain("plan mode (");

  enter("/reload");
  expect(await terminal.waitFor("Reloaded")).toContain("Add a cache 1/3");
  enter("/plan done");
  await terminal.waitFor((shown) => !shown.includes("Add a cache 1/3"));
});

test.each(["regular", "fullscreen"])(
  "links and announcements stay on a %s screen, and out of the session",
  async (mode) => {
    const terminal = await startTerminal({ columns: 80, rows: 150, args: ["--tui-mode", mode] });
    const enter = (text) => {
      terminal.type(text);
      terminal.keys("Enter");
    };
    const urlsOn = (screen) => screen.match(/http:\S+/g) ?? [];
    terminal.model.steps.push(write("# One line\n"), submit());
    enter("/plan add a cache");
    await terminal.waitFor("decide here");
    for (const links of [2, 3]) {
      enter("/plan share 127.0.0.1");
      await terminal.waitFor((screen) => urlsOn(screen).length === links);
    }
    const urls = urlsOn(terminal.screen());
    for (const text of ["first", "second"]) await client(urls[1]).post("comments", { name: "A", text });
    await terminal.waitFor("A commented: second");
    // Pi's own status would take the last notice's place too.
    terminal.keys("C-o");
    const screen = await terminal.waitFor("Tool output: expanded");

    expect(urlsOn(screen)).toEqual(urls);
    expect(screen).toMatch(/plan write 1 line\s[\s\S]*decide here[\s\S]*A commented: first\s+A commented: second/);
    expect(screen.match(/not for sharing:\s+(\S+)/)[1]).toBe(urls[0]);
    const saved = globSync(join(terminal.agentDir, "sessions/**/*.jsonl")).map((file) => readFileSync(file, "utf8"));
    expect(saved.join()).toContain("One line");
    for (const url of urls) expect(saved.join()).not.toContain(url.split("/").at(-2));

    terminal.keys("C-d");
    await until(terminal.hasExited);
    const args = ["--tui-mode", mode, "--continue"];
    const resumed = await startTerminal({ scratch: terminal.scratch, columns: 80, rows: 150, args });
    const history = await resumed.waitFor(/plan write 1 line.*A plan is waiting for your review/s);
    expect(history).not.toMatch(/belay-notice|http:|A commented|[\da-f]{8}-[\da-f]{4}-[\da-f]{4}|undefined/);
  },
);

test("a prompt after --belay-plan is sent once", async () => {
  const terminal = await startTerminal({ args: ["--belay-plan", "add a cache"] });
  const screen = await terminal.waitFor(/^ *done *$/m);
  expect(screen.match(/add a cache/g)).toHaveLength(1);
  expect(screen).toContain("plan mode (read-only)");
  expect(terminal.model.requests[0].userMessages[0]).toBe("add a cache");
});

test("notices during a long reply appear below it, and none replaces another", async () => {
  const scratch = makeScratch();
  const stall = join(scratch.root, "stall.ts");
  // Until the file is removed, the reply is on the screen but not finished.
  writeFileSync(
    stall,
    `import { existsSync } from "node:fs";
    export default (pi) => pi.on("message_end", async ({ message }) => {
      while (message.role === "assistant" && existsSync(${JSON.stringify(stall)})) await new Promise((next) => setTimeout(next, 50));
    });`,
  );
  const terminal = await startTerminal({ scratch, columns: 100, rows: 40, args: ["-e", stall] });
  terminal.model.steps.push(Array.from({ length: 100 }, (_, line) => `line ${line}`).join("\n\n"));
  const enter = (text, shown) => {
    terminal.type(text);
    terminal.keys("Enter");
    return terminal.waitFor(shown);
  };
  await enter("go", "line 99");
  await enter("/belay settings serve.port", "serve.port is 0");
  expect(await enter("/belay settings share.port", "share.port is 0")).toMatch(
    /line 99.*serve\.port is 0.*share\.port is 0/s,
  );
  rmSync(stall);
});
