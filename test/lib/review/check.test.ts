import { expect, test } from "vitest";
import { findingsIn } from "../../../lib/review/agent/check.ts";

const FINDING = { path: "a.ts", line: 3, text: "Use:\n```ts\nx\n```" };
const json = JSON.stringify([FINDING], null, 2);

test.each([
  ["after prose and another block", `See:\n\`\`\`ts\n[1]\n\`\`\`\nSo:\n\`\`\`json\n${json}\n\`\`\`\nIt can ship.`],
  ["with no fence", json],
  ["with Windows line ends", `\`\`\`json\n${json}\n\`\`\``.replaceAll("\n", "\r\n")],
  ["in an object", `\`\`\`\n{ "findings": ${json} }\n\`\`\``],
  ["with a string for a number, and nulls", JSON.stringify([{ ...FINDING, line: "3", endLine: null, quote: null }])],
])("findings are read %s", (_how, answer) => expect(findingsIn(answer)).toEqual([FINDING]));

test("a finding that names its text otherwise is kept, beside the others", () => {
  const answer = JSON.stringify([FINDING, { path: "b.ts", severity: "high", message: "Off by one" }]);
  expect(findingsIn(answer)).toEqual([FINDING, { path: "b.ts", text: "high\n\nOff by one" }]);
});

test("an empty list is no finding, and prose, a cut-off list or an example of data is no list", () => {
  expect(findingsIn("Nothing is wrong.\n```json\n[]\n```")).toEqual([]);
  for (const answer of [
    "a.ts:3 is off by one.",
    '```json\n[{ "text": "cut off',
    "null",
    'It fails on:\n```json\n[{ "id": 1 }]\n```',
  ]) {
    expect(findingsIn(answer)).toBeUndefined();
  }
});
