import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect, linkOf } from "../../extensions/mcp/client.ts";
import { startSearch } from "../../extensions/web-access/mocks.ts";
import { UNASKED } from "../../support/crew.ts";
import { call } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";
import { setUpPi } from "../../support/pi-setup.ts";

const BLANKS = { string: "", integer: 0, boolean: false, array: [] };

/** Every argument of `tool` that `given` leaves out, as a provider fills it in. */
function filled(request, tool, given, blank = (schema) => schema.enum?.[0] ?? BLANKS[schema.type]) {
  const { properties } = request.body.tools.find((each) => each.function.name === tool).function.parameters;
  return { ...Object.fromEntries(Object.entries(properties).map(([name, schema]) => [name, blank(schema)])), ...given };
}

async function start(options = {}) {
  const pi = await startPi({ ...options, config: { ...UNASKED, ...options.config } });
  for (const command of ["add Schema", "add API", "after 2 1", "priority 2 low"]) await pi.say(`/board ${command}`);
  const use = async (tool, given, blank) =>
    (await pi.prompt("go", [(request) => call(tool, filled(request, tool, given, blank))])).results[0].text;
  return { ...pi, filled: use };
}

test.each([
  ["zeros and blanks", undefined],
  ["nulls", () => null],
  ["empty strings", () => ""],
])("arguments that are filled with %s count as left out, in every tool", async (_how, blank) => {
  const search = await startSearch([{ title: "Eviction", url: "https://example.com/lru", snippet: "LRU" }]);
  const pi = await start({ config: search.config });
  await pi.say("/memory add --global Tests need Docker");
  pi.model.child("Look around", ["Nothing here"]);
  const cases = [
    ["board", { action: "edit", id: 2, title: "REST API" }, /^Changed card 2: title\./],
    ["board", { action: "list" }, /#2 REST API · low · after 1/],
    ["board", { action: "claim" }, /^Claimed card 1/],
    ["board", { action: "note", text: "Half done" }, /^Noted on card 1/],
    ["memory", { action: "search", text: "docker" }, /Tests need Docker/],
    ["web_search", { query: "cache" }, /Eviction/],
    ["read_doc", { path: "README.md" }, /# Demo/],
    ["subagent", { agent: "scout", task: "Look around" }, /Nothing here/],
    ["session", { action: "inbox" }, /^No messages/],
    ["worktree", { action: "list" }, /worktree/],
    ["plan", { action: "enter" }, /^Plan mode is on/],
  ];
  for (const [tool, given, expected] of cases) expect(await pi.filled(tool, given, blank)).toMatch(expected);
});

test("dependencies and priority still change on purpose, and the result names each field", async () => {
  const pi = await start();
  const edit = async (given) => (await pi.use("board", { action: "edit", id: 2, ...given })).text;
  expect(await edit({ title: "REST", after: [], priority: "high" })).toBe(
    "Changed card 2: title, priority (high, was low), after (no card, was card 1).",
  );
  expect(await edit({ after: "[1]" })).toBe("Changed card 2: after (card 1, was no card).");
  expect(await edit({ after: [0], title: "REST" })).toBe("Card 2 is like that already.");

  const editFilled = (given) => pi.filled("board", { action: "edit", id: 2, ...given });
  expect(await editFilled({ text: "Body", priority: "low" })).toBe(
    "Changed card 2: text. Left as it was: after, priority. Change that in an edit of its own.",
  );
  expect(await edit({ title: "Web", text: "All", to: "todo", after: [], priority: "low" })).toMatch(
    /^Changed card 2: title, text\. Left/,
  );
  expect(await editFilled({ priority: "low" })).toContain('Repeat the one to keep: after [1], or priority "high"');
  expect(await editFilled({ priority: "low", after: [1] })).toBe("Changed card 2: priority (low, was high).");
  expect(await editFilled({ priority: "low", after: [] })).toBe("Changed card 2: after (no card, was card 1).");
});

test("a list may come as a string of JSON, from this Pi's model or another agent, and a scope says what it hides", async () => {
  const pi = await start();
  pi.model.child("Look around", ["Nothing here"]);
  const tasks = JSON.stringify([{ agent: "scout", task: "Look around" }]);
  expect((await pi.use("subagent", { tasks, chain: [{ agent: "", task: "" }] })).text).toContain("Nothing here");
  expect((await pi.use("board", { action: "add", title: "UI", after: "[1, two]" })).isError).toBe(true);
  const other = await connect(await linkOf(pi));
  expect((await other.use("board", { action: "add", id: 0, title: "UI", after: "[1,2]" })).text).toBe(
    "Added card 3, after cards 1, 2.",
  );
  await pi.say("/memory add --global Tests need Docker");
  expect((await pi.use("memory", { action: "search", text: "docker", scope: "project" })).text).toBe(
    "No note matches.\nSome global notes match too. Leave out scope to see them.",
  );
});

test("a model that takes strict schemas may say null for what it leaves out", async () => {
  const { scratch, model } = await setUpPi({});
  const file = join(scratch.agentDir, "models.json");
  const { providers } = JSON.parse(readFileSync(file, "utf8"));
  writeFileSync(
    file,
    JSON.stringify({ providers: { scripted: { ...providers.scripted, compat: { supportsStrictMode: true } } } }),
  );
  const strict = await startPi({ scratch, model, configured: true });
  const declared = (await strict.prompt("hello")).requests[0].body.tools.map((tool) => tool.function);
  expect(declared.filter((tool) => !tool.strict)).toEqual([]);
  expect(declared.find(({ name }) => name === "board").parameters.properties.after.anyOf).toContainEqual({
    type: "null",
  });
});
