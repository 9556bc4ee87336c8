import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { startTerminal } from "../../support/terminal.ts";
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
  const [url] = (await terminal.waitFor("plan mode (in review)").then(() => terminal.waitFor("Or decide here"))).match(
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

test("a prompt after --belay-plan is sent once", async () => {
  const terminal = await startTerminal({ args: ["--belay-plan", "add a cache"] });
  const screen = await terminal.waitFor(/^ *done *$/m);
  expect(screen.match(/add a cache/g)).toHaveLength(1);
  expect(screen).toContain("plan mode (read-only)");
  expect(terminal.model.requests[0].userMessages[0]).toBe("add a cache");
});
