import { expect, test } from "vitest";
import { diffWords, replacedLines } from "../../../lib/text/word-diff.ts";

const marked = (before, after, limits = {}) => {
  const parts = diffWords(before, after, { maxEdits: 10, minSharedChars: 0, ...limits });
  return parts && [parts.before, parts.after].map((line) => line.map(bracketed).join(""));
};
const bracketed = ({ text, changed }) => (changed ? `[${text}]` : text);

test.for([
  ["English", "Tie [the] knot.", "Tie [that] knot."],
  ["Russian", "Завяжи [узел].", "Завяжи [узлы]."],
  ["Hindi", "गाँठ [बाँधो]", "गाँठ [बाँधें]"],
  ["Chinese", "先打[结]再爬", "先打[扣]再爬"],
  ["Thai", "ผูกเชือก[ดี]มาก", "ผูกเชือก[ดู]มาก"],
])("changed words are marked in %s", ([, ...lines]) => {
  expect(marked(...lines.map((line) => line.replace(/[[\]]/g, "")))).toEqual(lines);
});

test("lines that differ in too many words, or share too little, get no marks", () => {
  expect(marked("keep a b", "keep c d", { maxEdits: 4, minSharedChars: 4 })).toEqual(["keep [a] [b]", "keep [c] [d]"]);
  expect(marked("keep a b", "keep c d", { maxEdits: 3 })).toBeUndefined();
  expect(marked("keep a b", "keep c d", { minSharedChars: 5 })).toBeUndefined();
});

test("removed lines pair, in order, only with the added lines right after them", () => {
  const kinds = { "-": "removed", "+": "added", " ": "same" };
  const lines = [..."--+++- +-+"].map((sign, index) => ({ kind: kinds[sign], index }));
  expect(replacedLines(lines).map(([removed, added]) => `${removed.index}>${added.index}`)).toEqual([
    "0>2",
    "1>3",
    "8>9",
  ]);
});
