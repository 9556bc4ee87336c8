import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseDefinition } from "../../../extensions/subagent/agents/definition.ts";
import { chooseModel } from "../../../extensions/subagent/agents/model.ts";
import { selectTools } from "../../../extensions/subagent/agents/tools.ts";

const define = (head: string) => parseDefinition(`---\n${head}\n---\nBe brief.\n`, "file");
const READERS = ["read", "grep", "find", "ls", "read_doc", "web_search"];
const TOOLS = [
  ...READERS,
  "bash",
  "edit",
  "write",
  "web_fetch",
  "plan",
  "subagent",
  "mcp__dev_db__get",
  "mcp__dev_db__put",
];
const parent = TOOLS.map((name) => ({ name, active: true, known: !name.startsWith("mcp") }));
const grant = (head: string) => {
  const agent = define(head);
  return selectTools(agent, parent, { readOnly: agent.readOnly, mayDelegate: false });
};

test("a file as Claude Code writes it loads, although its description is not YAML", () => {
  const head = [
    "name: sql-checker",
    "description: Use this agent for SQL. Examples:\\n<example>\\nContext: a query: slow #1",
    'user: "Why so slow?"',
    "</example>",
    "tools: Read, Glob, WebFetch, Bash(git diff:*, git log:*)",
    "model: sonnet",
    "permissionMode: plan",
    "color: blue",
    "hooks:\n  Stop: []",
  ];
  expect(define(head.join("\n"))).toMatchObject({
    name: "sql-checker",
    description:
      'Use this agent for SQL. Examples: <example> Context: a query: slow #1 user: "Why so slow?" </example>',
    tools: ["Read", "Glob", "WebFetch", "Bash(git diff:*, git log:*)"],
    readOnly: true,
    ignored: ["hooks"],
  });
});

test.each([
  ["a byte order mark and CRLF", "\ufeff---\r\nreadOnly: true\r\n---\r\nBe brief.\r\n"],
  ["blank lines first and spaces last", "\n\n--- \nreadOnly: true \n--- \n\nBe brief."],
  ["a no-break space and colour codes", "---\n\u001b[1mreadOnly\u001b[0m:\u00a0true\n---\nBe brief."],
  ["another spelling", "---\nRead-Only: Yes\n---\nBe brief."],
  ["a description before it", "---\ndescription: a: b\nread only: true\n---\nBe brief."],
])("a restriction survives %s", (_how, text) => {
  expect(parseDefinition(text, "file")).toMatchObject({ name: "file", readOnly: true, prompt: "Be brief." });
});

test.each([
  ["readOnly: maybe", '"readOnly" is "maybe", and must be one of'],
  ["readOnly: true\nreadonly: false", 'both "readOnly" and "readonly"'],
  ["description: Looks\n  readOnly: true", "not YAML"],
  ["readOnyl: true", 'Write "readOnly"'],
  ["description: a\ntool: Read", 'Write "tools"'],
  ["disalowed-tool: Write", 'Write "disallowedTools"'],
  ["description: Looks\n  disalowedTools: Write", "not YAML"],
  ["name: a\nname: b", "at line 3"],
  ["description: a\nmore of it\nname: a\nname: b", "at line 5"],
  ["shell: full", '"shell" is "full"'],
  ["maxTurns: 1.5", "a whole number"],
  ["tools: [read", "not YAML"],
  ["tools:\n  write: false", "names only"],
  ["runner:\n  type: external-cli", "runs under another program"],
  ["name: ../up", '"name" must be'],
])("%j is refused with its cause", (head, cause) => {
  expect(() => define(head)).toThrow(cause);
});

test.each([
  ["readOnly: true", READERS],
  ["shell: read-only\ntools: read, write", ["read", "read_doc", "bash"]],
  ["tools: Read, Glob, MultiEdit, WebFetch, Task", ["read", "find", "read_doc", "edit", "web_fetch"]],
  ["tools:\n  - read\n  - fetch_content\n  - mcp:dev-db/get", ["read", "read_doc", "web_fetch", "mcp__dev_db__get"]],
  ["tools: mcp__dev-db\nexcludeTools: mcp__dev_db__p*", ["mcp__dev_db__get"]],
  ["tools: read, bash, Bash(ls:*)\ndisallowedTools: Bash(rm:*)", ["read", "read_doc"]],
  ["tools: Bash(git diff:*)", []],
  ["tools:", []],
  ["tools: *\nreadOnly: true", READERS],
  ["tools:\n  - *\nreadOnly: true\ndisallowedTools: Read", ["grep", "find", "ls", "web_search"]],
  ["tools: write, edit, web_fetch, mcp:dev-db, ls\ndisallowedTools: Wirte, Edits(*), WebFecth, mcp:dev-bd", ["ls"]],
  ["tools: '*'", TOOLS.filter((name) => name !== "plan" && name !== "subagent")],
])("%j gives its tools", (head, tools) => {
  expect(grant(head).allowed).toEqual(tools);
});

test("a denial that names no tool is warned of", () => {
  expect(grant("disallowedTools: Wirte, TodoWrite, Bash").warnings).toEqual([
    "is denied Wirte: this session has no such tool, so it runs without write",
    "is denied TodoWrite: this session has no such tool, so that takes nothing away",
  ]);
});

test.each([
  ['"Quoted" start and more', '"Quoted" start and more'],
  ["'One' and 'two'", "'One' and 'two'"],
  ['"All \\"of\\" it" # note', 'All "of" it'],
  ["'It''s whole'", "It's whole"],
])("the description %s reads %s", (written, description) => {
  expect(define(`description: ${written}`).description).toBe(description);
});

test("no list of tools gives a read-only agent more than the readers that its parent has", async () => {
  const entries = fc.array(fc.constantFrom(...TOOLS, "*", "w*", "Bash", "Task", "mcp:dev-db"));
  const property = fc.property(entries, fc.subarray(parent), (listed, held) => {
    const { allowed } = selectTools(define(`tools: ${JSON.stringify(listed)}`), held, {
      readOnly: true,
      mayDelegate: true,
    });
    expect(READERS.filter((name) => held.some((tool) => tool.name === name))).toEqual(expect.arrayContaining(allowed));
  });
  await fc.assert(property, { seed: 3 });
});

test.each([
  ["inherit", "a/mine", undefined],
  ["sonnet", "a/claude-sonnet-4-5", undefined],
  ["shared:high", "a/shared", "high"],
  ["b/shared", "b/shared", undefined],
  ["qwen:7b", "b/qwen:7b", undefined],
  ["opus", "a/mine", undefined],
])("the model %s is %s", (given, expected, level) => {
  const names = [
    "b/shared",
    "b/qwen:7b",
    "b/claude-opus-4",
    "a/mine",
    "a/shared",
    "a/claude-3-7-sonnet-20250219",
    "a/claude-sonnet-4-5",
    "a/claude-sonnet-4-20250514",
  ];
  const available = names.map((name) => ({ provider: name[0], id: name.slice(2) }));
  const { model, thinking } = chooseModel(define(`model: ${given}`), { provider: "a", id: "mine" }, available);
  expect([`${model.provider}/${model.id}`, thinking]).toEqual([expected, level]);
});
