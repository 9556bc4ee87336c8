import { expect, test } from "vitest";
import { nearMiss } from "../../../extensions/plan/near-miss.ts";

const NAMES = ["approve", "approve fresh", "changes", "cancel", "list", "share", "unshare", "help"];

test.each([
  ["aprove", "approve"],
  ["Approve", "approve"],
  ["approved.", "approve"],
  ["approve  Fresh", "approve fresh"],
  ["change", "changes"],
  ["cancle", "cancel"],
  ["lsit", "list"],
  ["unshar", "unshare"],
  ["--help", "help"],
])("%s is taken for a slip of %s", (typed, meant) => expect(nearMiss(typed, NAMES)).toBe(meant));

test.each(["cache", "tests", "improve", "list all", "share state", "缓存"])("%s is no typo", (typed) =>
  expect(nearMiss(typed, NAMES)).toBeUndefined(),
);
