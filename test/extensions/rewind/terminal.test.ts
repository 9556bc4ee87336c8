import { expect, test } from "vitest";
import { startTerminal } from "../../support/terminal.ts";
import { bash, makeProject, put } from "./support.ts";

test("in the terminal the person picks a turn, unticks a file, reads the changes and gets the prompt back", async () => {
  const scratch = makeProject();
  put(scratch.cwd, { "src/a.ts": "my edit\n", ".env": "KEY=1\n" });
  const pi = await startTerminal({ scratch, columns: 80, rows: 24 });
  const enter = (text) => pi.type(text) ?? pi.keys("Enter");

  pi.model.steps.push(bash("rm -rf src .env; echo x > made"), "All cleaned.");
  enter("Clean up the old code");
  await pi.waitFor("All cleaned.");

  enter("/rewind");
  await pi.waitFor(/Clean up the old code +4 files: /);
  pi.keys("Enter");
  await pi.waitFor(/remove +made/);
  pi.keys("Down", "Down", "Down", "Enter");
  await pi.waitFor("when done");
  pi.keys("Enter");
  await pi.waitFor(/All \(4 files\) +keep all\n.*\.env +keep as it is/);
  pi.keys("Enter");
  enter("made");
  await pi.waitFor(/made +keep as it is/);
  pi.keys("Escape");
  await pi.waitFor(/keep +made/);
  pi.keys("Down", "Down", "Down", "Down", "Enter");
  await pi.waitFor("+KEY=1");
  pi.keys("Enter");
  await pi.waitFor("→ Yes, files and conversation");
  pi.keys("Enter");
  await pi.waitFor("Rewound: the conversation went back, 3 files restored.");
  expect(pi.screen()).toMatch(/─\nClean up the old code *\n─/);
  expect(scratch.git("status", "-s", "--ignored")).toBe(" M src/a.ts\n?? made\n!! .env\n");
});
