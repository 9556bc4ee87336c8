import { readFileSync } from "node:fs";
import { join } from "node:path";
import { call, type Reply } from "../scripted-model.ts";

/** The model's replies to one cue, in order. A reply may depend on the tool results just before it. */
export type Scene = (Reply | ((results: string) => Reply))[];

export const THE_END = "The tour ends here.";

const read = (path: string) => readFileSync(join(import.meta.dirname, path), "utf8");
const copy = (path: string) => call("write", { path, content: read(join("solution", path)) });
const edit = (path: string, ...pairs: [string, string][]) =>
  call("edit", { path, edits: pairs.map(([oldText, newText]) => ({ oldText, newText })) });
const mark = (step: number, status: "doing" | "done") => call("plan", { action: "step", step, status });

function submit(content: string, text: string): Scene {
  return [
    { calls: [call("plan", { action: "write", content })] },
    { text, calls: [call("plan", { action: "submit" })] },
  ];
}

export function explore(): Scene {
  return [
    {
      text: "First I will see how the repository is laid out and where it asks for rates.",
      calls: [call("bash", { command: "git ls-files && grep -rn fetchRate src" }), call("read", { path: "README.md" })],
    },
    { calls: [call("read", { path: "src/pricer.js" })] },
    {
      text: "Every line makes its own request. I will try to add the cache right away, to show what plan mode does.",
      calls: [copy("src/cache.js")],
    },
    ...submit(
      read("plan.md"),
      "The plan is ready. In the review, select some text to comment on it, then request changes or approve.",
    ),
  ];
}

function threadsIn(changeRequest: string): string[] {
  return [...new Set(changeRequest.match(/(?<=^## Thread )c\d+/gm))];
}

/** The script cannot act on what a comment says, so it makes one prepared change and logs each round. */
function revisedPlan(changeRequests: string[]): string {
  const rounds = changeRequests.map(
    (request, index) => `- Round ${index + 1}: answered ${threadsIn(request).join(", ") || "the owner's note"}`,
  );
  const plan = read("plan.md").replace(
    "up to 60 seconds ago.",
    "up to 60 seconds ago. Where that is too old, make a new pricer: each has a cache of its own.",
  );
  return `${plan}\n## Review log\n\n${rounds.join("\n")}\n`;
}

/** Answers the last of the change requests so far. */
export function revise(changeRequests: string[]): Scene {
  const text =
    "I am a scripted model and cannot understand this comment. A real model would answer here and change the " +
    "plan to match. I have noted it in the plan's review log.";
  const replies = threadsIn(changeRequests.at(-1) ?? "").map((comment) =>
    call("plan", { action: "reply", comment, text }),
  );
  return [
    ...(replies.length > 0 ? [{ text: "I will answer each thread, then revise the plan.", calls: replies }] : []),
    ...submit(
      revisedPlan(changeRequests),
      "The next revision is on the same page, where you can compare it with the earlier ones.",
    ),
  ];
}

const COUNTING_TEST = `
test("asks once for each currency", async () => {
  let requests = 0;
  const total = createPricer(async () => ++requests);
  const lines = Array.from({ length: 200 }, (_, n) => ({ cents: 100, currency: ["USD", "GBP", "JPY"][n % 3] }));
  await total(lines, "EUR");
  assert.equal(requests, 3);
});
`;

export function work(): Scene {
  const typedef = "/** @typedef";
  const opening = "export function createPricer(fetchRate) {\n";
  const lastTest = "1400);\n});\n";
  const useCache = edit(
    "src/pricer.js",
    [typedef, `import { cached } from "./cache.js";\n\n${typedef}`],
    [opening, `${opening}  const rateOf = cached(fetchRate, { ttlMs: 60_000 });\n`],
    ["await fetchRate(", "await rateOf("],
  );
  return [
    { text: "The plan is approved, so I may write now.", calls: [mark(1, "doing"), copy("src/cache.js")] },
    { calls: [mark(1, "done"), mark(2, "doing"), useCache] },
    {
      calls: [
        mark(2, "done"),
        mark(3, "doing"),
        copy("test/cache.test.js"),
        edit("test/pricer.test.js", [lastTest, lastTest + COUNTING_TEST]),
      ],
    },
    { calls: [mark(3, "done"), mark(4, "doing"), call("bash", { command: "node --test --test-reporter=spec" })] },
    (results) =>
      /\bfail 0\b/.test(results)
        ? { text: "The tests pass.", calls: [mark(4, "done")] }
        : { text: `The tests did not pass, and a script cannot mend them. ${THE_END}` },
    { text: `${THE_END} Its sample repository is removed when Pi exits.` },
  ];
}
