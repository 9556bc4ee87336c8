import { expect, test } from "vitest";
import { runPi } from "../../support/pi.ts";
import { barePi, reported } from "./support.ts";

const body = `pi.registerFlag("ours", { type: "boolean" });
  pi.on("session_start", () => report([pi.getFlag("ours"), lib.swallowedWord("ours") ?? null]));`;

test.each([
  ["drops the word after a boolean flag", ["--ours", "lost", "kept"], "lost"],
  ["keeps an option after a boolean flag", ["--ours", "--no-skills", "kept"], null],
])("Pi %s", async (_what, args, word) => {
  const { stderr, requests } = await runPi(barePi("flag.ts", [body], args));
  expect([reported(stderr), requests.map(({ userMessages }) => userMessages)]).toEqual([[[true, word]], [["kept"]]]);
});
