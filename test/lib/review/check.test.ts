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

test("an empty list is no finding, and an answer in no format is kept whole as one", () => {
  expect(findingsIn("Nothing is wrong.\n```json\n[]\n```")).toEqual([]);
  for (const answer of ["a.ts:3 is off by one.", '```json\n[{ "text": "cut off', "null"]) {
    expect(findingsIn(answer)).toEqual([{ text: answer }]);
  }
});
