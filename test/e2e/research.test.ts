import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startSearch } from "../extensions/web-access/mocks.ts";
import { makePdf } from "../lib/documents/make-pdf.ts";
import { openPage, seriousViolations } from "../support/browser.ts";
import { call } from "../support/model.ts";
import { startPi } from "../support/pi.ts";

test("in plan mode three read-only subagents read the repository, a PDF and the web, while the person watches", async () => {
  const search = await startSearch([
    { title: "Cache eviction", url: "https://example.com/lru", snippet: "Evict the least recently used." },
  ]);
  const pi = await startPi({ config: search.config });
  writeFileSync(join(pi.cwd, "spec.pdf"), makePdf(["Entries live for 60 seconds."]));
  await pi.prompt("/agents");
  const page = await openPage(await pi.url(/\/agents\//));

  const { promise: watched, resolve: seen } = Promise.withResolvers();
  const report = async ({ toolResults }) => watched.then(() => `Found: ${toolResults[0]}`);
  const errands = [
    ["worker", "Read the repository", call("grep", { pattern: "Demo" })],
    ["researcher", "Read the PDF", call("read_doc", { path: "spec.pdf" })],
    ["researcher", "Search the web", call("web_search", { query: "cache eviction" })],
  ];
  const children = errands.map(([, task, first]) =>
    pi.model.child(task, [first, call("write", { path: "README.md", content: "" }), report]),
  );
  const tasks = errands.map(([agent, task]) => ({ agent, task }));
  const planning = pi.nextTurn([call("subagent", { tasks }), "I can plan now."], () => pi.prompt("/plan add a cache"));

  await page.getByText("3 running").waitFor();
  await page.getByRole("link", { name: "Read the PDF" }).click();
  const transcript = page.getByRole("region", { name: "Transcript" });
  await transcript.locator("summary", { hasText: "read_doc" }).click();
  await transcript.getByText("Entries live for 60 seconds.").waitFor();
  expect(await seriousViolations(page)).toEqual([]);
  seen();

  const [{ text, isError }] = (await planning).results;
  expect(isError).toBe(false);
  expect(text).toMatch(/README\.md:1: # Demo.*Entries live for 60 seconds.*Evict the least recently used/s);
  for (const { requests } of children) {
    expect(requests[0].tools.toSorted()).toEqual(["find", "grep", "ls", "read", "read_doc", "web_search"]);
  }
  expect(readFileSync(join(pi.cwd, "README.md"), "utf8")).toBe("# Demo\n");

  await pi.prompt("/sources");
  const sources = await openPage(await pi.url(/\/sources\//));
  await sources.getByText("cache eviction").first().waitFor();
  expect([...page.problems, ...sources.problems]).toEqual([]);
});
