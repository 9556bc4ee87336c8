import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Calls } from "../../../../extensions/guard/audit/calls.ts";
import { toAuditEvent } from "../../../../extensions/guard/audit/event.ts";
import { rowsOf } from "../../../../extensions/guard/page/rows.ts";
import { outcomeOf } from "../../../../lib/conversation/outcome.ts";
import { checkout } from "../../../../scripts/paths.js";
import { actionOf, running } from "../provenance/actions.ts";

test("every reason for a block counts, even with exit code 0, and none reaches a later call of the same id", () => {
  const calls = new Calls({});
  const end = (call) => calls.remove(call) && outcomeOf({ ran: true, exitCode: 0 }, calls.takeBlocks(call));
  const first = calls.begin({ id: "1", tool: "bash", input: {} });
  for (const why of ["A write.", "A connection.", "A write."]) calls.block("1", why);
  expect(end(first)).toMatchObject({ outcome: "blocked", exitCode: 0, reason: "A write.\nA connection." });
  calls.block("1", "Too late.");
  expect(end(calls.begin({ id: "1", tool: "bash", input: {} }))).toMatchObject({ outcome: "ran" });
});

test("the sandbox's verdicts name their command, also after its end, and wait for no outcome", () => {
  const calls = new Calls({});
  const entryOf = (tool, input, action) => {
    const decided = { type: "verdict", tool, input, action, verdict: { kind: "allow" } };
    return toAuditEvent(decided, [], calls.link(calls.awaitingVerdict(tool, action?.id), decided));
  };
  const call = calls.begin({ id: "1", tool: "bash", input: {} });
  const command = entryOf("bash", {}, running("npm start &"));
  calls.remove(call);
  const connection = entryOf("connection", {}, actionOf({ kind: "fetch", url: "example.com" }));
  expect(rowsOf([command, connection, entryOf("credentials", { command: "git push" })], [])).toMatchObject([
    { status: "running" },
    { status: "allowed", command: "npm start &", entry: { detail: "example.com" } },
    { status: "allowed", entry: { detail: "git push", input: undefined } },
  ]);
});

test("a call that release 0.1.0 recorded shows its verdict, and claims no outcome", () => {
  const lines = readFileSync(join(checkout, "test/releases/0.1.0/audit.jsonl"), "utf8").trim().split("\n");
  const rows = rowsOf(
    lines.map((line) => JSON.parse(line).entry),
    [],
  );
  expect(rows).toHaveLength(lines.length);
  expect(new Set(rows.flatMap(({ status }) => status ?? []))).toEqual(new Set(["allowed"]));
});
