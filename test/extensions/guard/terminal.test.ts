import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { put } from "../../support/files.ts";
import { startTerminal } from "../../support/terminal.ts";
import { bash, outside, serve } from "./guarded.ts";

async function asking(step) {
  const terminal = await startTerminal({ columns: 80, rows: 24 });
  terminal.model.steps.push(step, "Done.");
  terminal.type("go");
  terminal.keys("Enter");
  const screen = await terminal.waitFor("No, and tell the agent why");
  return { terminal, screen, hasRun: () => existsSync(join(terminal.home, "made")) };
}

test("a question shows the exact command, with its escapes as text", async () => {
  const { terminal, screen, hasRun } = await asking(outside("touch ~/made # \u001b[2K\rharmless"));
  expect(screen).toContain("touch ~/made # \\u{1b}[2K\\u{d}harmless");
  terminal.keys("Enter");
  await terminal.waitFor(hasRun);
});

test("a long command leaves the answers on a small screen, and a yes waits until its end was shown", async () => {
  const lines = Array.from({ length: 10 }, (_, line) => `echo ${line}`);
  const { terminal, screen, hasRun } = await asking(outside([...lines, "touch ~/made"].join("\n")));
  expect(screen).toMatch(/Lines 1 to 5 of \d+.*enter reads on/s);
  terminal.keys("Enter");
  await terminal.waitFor("Lines 6 to 10");
  terminal.keys("PageDown", "PageDown");
  expect(await terminal.waitFor("enter selects")).toMatch(/Allow it\?.*touch ~\/made.*Yes, once/s);
  expect(hasRun()).toBe(false);
  terminal.keys("Enter");
  await terminal.waitFor(hasRun);
});

test("typing on approves nothing, and the words are kept", async () => {
  const { terminal, hasRun } = await asking(outside("touch ~/made"));
  terminal.type("also fix the tests");
  terminal.keys("Enter", "Down", "Down", "Down", "Down");
  await terminal.waitFor("→ No");
  terminal.keys("Enter");
  await terminal.waitFor(/Done\..*also fix the tests/s);
  expect(hasRun()).toBe(false);
});

test("a question about a host goes when its command has ended, with all that it started", async () => {
  const { host, seen } = await serve();
  const connect = `node -e 'fetch("http://${host}/").catch(() => {})' & until [ -e stop ]; do sleep 0.1; done; kill $!`;
  const { terminal } = await asking(bash(connect));
  put(join(terminal.cwd, "stop"));
  await terminal.waitFor((screen) => screen.includes("Done.") && !screen.includes("Yes, once"));
  expect(seen).toEqual([]);
});
