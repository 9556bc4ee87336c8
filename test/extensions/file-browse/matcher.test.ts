import { expect, test } from "vitest";
import { matcher } from "../../../extensions/file-browse/page/matcher.ts";

test("quick open puts the meant file first, among many that match too", () => {
  const match = matcher([
    ...Array.from({ length: 9000 }, (_, at) => `user/service/r${at}.ts`),
    "src/auth/UserService.ts",
    "docs/Résumé.md",
  ]);
  const first = (typed) => match(typed)[0]?.target;
  expect(["userservice", "auth user", "auusrv", "resume", "zzz"].map(first)).toEqual([
    ...Array(3).fill("src/auth/UserService.ts"),
    "docs/Résumé.md",
    undefined,
  ]);
});
