import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { withVision } from "../../lib/review/subjects.ts";
import { call } from "../../support/model.ts";
import { runPi, startPi } from "../../support/pi.ts";
import { setUpPi } from "../../support/pi-setup.ts";
import { startTerminal } from "../../support/terminal.ts";
import { PLAN, startReview, submit, write } from "./review.ts";

const QUESTIONS = ["Store?", "Life?", "Size?", "Name?"].map((question) => ({ question, options: ["Small", "Large"] }));
const ask = (questions = QUESTIONS) => call("plan", { action: "ask", questions });

test("plan ask takes an option, the person's own words or their leave, and stops asking at Escape", async () => {
  const answers = [
    { value: "Large" },
    { value: "Something else (type it)" },
    { value: "A week" },
    { value: "You decide" },
  ];
  const pi = await startPi({ onDialog: () => answers.shift() ?? { cancelled: true } });
  const { results } = await pi.prompt("plan", [
    ask(),
    ask([{ question: "One?", options: ["Only"] }]),
    call("plan", { action: "ask" }),
  ]);
  expect(results[0].text).toMatch(
    /^Store\?\n→ Large\n\nLife\?\n→ A week\n\nSize\?\n→ The user leaves.*Name\?\n→ Not answered/s,
  );
  expect(results.slice(1)).toMatchObject(
    [0, 1].map(() => ({ isError: true, text: expect.stringContaining("two to six options") })),
  );

  const { requests } = await runPi({ args: ["plan"], steps: [ask()] });
  expect(requests[1].toolResults[0]).toContain("nobody to ask");
});

test("plan.model plans, and the person's own model does the work, also after a restart and in a fresh conversation", async () => {
  const { scratch, model } = await setUpPi({ config: { plan: { model: "planner" } } });
  withVision(scratch.agentDir, [{ id: "planner" }, { id: "picked" }]);
  const start = (args) => startPi({ scratch, model, configured: true, args });
  const modelsOf = ({ requests }) => requests.map(({ body }) => body.model);
  let pi = await start([]);
  expect(modelsOf(await pi.prompt("go", [call("plan", { action: "enter" }), write(), submit()]))).toEqual([
    "script",
    "planner",
    "planner",
  ]);
  await pi.stop();
  pi = await start(["--continue"]);
  expect(modelsOf(await pi.prompt("and?"))).toEqual(["planner"]);
  expect(modelsOf(await pi.nextTurn([], () => pi.prompt("/plan approve")))).toEqual(["script"]);

  expect(modelsOf(await pi.nextTurn([write(), submit()], () => pi.prompt("/plan more")))).toEqual([
    "planner",
    "planner",
  ]);
  expect(modelsOf(await pi.nextTurn([], () => pi.prompt("/plan approve fresh")))).toEqual(["script"]);

  await pi.prompt("/plan");
  expect(modelsOf(await pi.prompt("look"))).toEqual(["planner"]);
  await pi.send({ type: "set_model", provider: "scripted", modelId: "picked" });
  await pi.prompt("/plan");
  expect(modelsOf(await pi.prompt("work"))).toEqual(["picked"]);
});

test("a plan.model that is not available is named, and planning goes on", async () => {
  const { pi, owner } = await startReview({ config: { plan: { model: "absent" } } });
  expect(pi.notices().join("\n")).toContain('plan.model is "absent", which is not available');
  expect((await owner.state()).status).toBe("pending");
});

test("/plan show takes in an edit by hand while the plan is in review, and leaves an approved one approved", async () => {
  const { pi, file } = await startReview();
  appendFileSync(file, "By hand.\n");
  expect(await pi.say("/plan show")).toMatch(/By hand.*Revision 2, in review/s);
  await pi.nextTurn([], () => pi.prompt("/plan approve"));
  appendFileSync(file, "Later.\n");
  expect(await pi.say("/plan show")).toMatch(/By hand.\nRevision 2, approved/);
});

test("a diagram that does not parse goes back to the model with its line, and is not submitted unheard", async () => {
  const broken = `${PLAN}\n\`\`\`mermaid\nflowchart LR\n  a --> b\n  b --> [c\n\`\`\`\n`;
  const line = broken.split("\n").indexOf("  b --> [c") + 1;
  const pi = await startPi();
  const steps = [[write(broken), submit()], call("plan", { action: "submit", content: broken }), submit()];
  const { results } = await pi.nextTurn(steps, () => pi.prompt("/plan draw"));
  expect(results.map(({ isError }) => isError)).toEqual([false, true, true, false]);
  for (const { text } of results.slice(0, 3)) expect(text).toContain(`line ${line}: `);
});

test("the plan is read in the terminal, by /plan show and by expanding the call, before a decision is offered", async () => {
  const terminal = await startTerminal({ columns: 100, rows: 110 });
  const long = `${"Keep the table as it is and ".repeat(5)}drop the old one`;
  const enter = (text) => {
    terminal.type(text);
    terminal.keys("Enter");
  };
  terminal.model.steps.push(ask([{ question: "Store?", options: ["Small", long] }]), write(), submit());
  enter("/plan add a cache");
  await terminal.waitFor("Something else");
  terminal.keys("Down");
  await terminal.waitFor("drop the old one");
  terminal.keys("Enter");
  expect(await terminal.waitFor("/plan show")).not.toMatch(/\/plan approve|Repeated lookups/);
  expect(terminal.model.requests[1].toolResults[0]).toBe(`Store?\n→ ${long}`);
  terminal.keys("C-o");
  await terminal.waitFor("Repeated lookups");
  terminal.keys("C-o");
  await terminal.waitFor((screen) => !screen.includes("Repeated lookups"));
  enter("/plan show");
  await terminal.waitFor(/Repeated lookups.*Redis.*The tests pass.*Revision 1, in review. Decide with \/plan approve/s);
});
