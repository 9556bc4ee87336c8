import { expect, test } from "vitest";
import { lost } from "./extraction.survival.ts";

const code = ["if a:\n    b()"];
const tables = [
  [
    ["Rope", "Length"],
    ["Single", "60"],
  ],
];
const WHOLE = "```\nif a:\n    b()\n```\n\n| Rope | Length |\n| --- | --- |\n| Single | 60 |";

test.for([
  ["nothing when both are whole", WHOLE, [], []],
  ["code that lost its indentation", WHOLE.replace("    b", "b"), code, []],
  ["code outside a fence", WHOLE.replaceAll("```", ""), code, []],
  ["a table that became text", WHOLE.replace("| --- | --- |\n", ""), [], tables],
  ["a table whose cells ran together", WHOLE.replace("Single | 60", "Single 60 |"), [], tables],
])("the extraction benchmark counts as lost: %s", ([, markdown, lostCode, lostTables]) => {
  expect(lost({ code, tables }, markdown)).toEqual({ code: lostCode, tables: lostTables });
});
