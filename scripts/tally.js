import { relative } from "node:path";
import { checkout } from "./paths.js";

/**
 * The part of vitest's JSON report that is read here.
 * @typedef {{ name: string, status: string, assertionResults: { fullName: string, status: string }[] }} FileReport
 */

/**
 * The closing lines of a test run. Whatever makes the run fail is counted, so the last line cannot look
 * clean when the run was not.
 * @param {{ files: FileReport[], failedTools: string[], skips: "ignore" | "warn" | "fail" }} run
 */
export function tally({ files, failedTools, skips }) {
  const tests = files.flatMap(({ name, status, assertionResults }) => {
    const file = relative(checkout, name);
    const own = assertionResults.map((test) => ({ name: `${file}: ${test.fullName}`, status: test.status }));
    const brokeOutsideTests = status === "failed" && !own.some((test) => test.status === "failed");
    return brokeOutsideTests ? [...own, { name: file, status }] : own;
  });
  const passed = tests.filter(({ status }) => status === "passed");
  const failed = tests.filter(({ status }) => status === "failed").map(({ name }) => name);
  const skipped = skips === "ignore" ? [] : tests.filter(({ status }) => status !== "passed" && status !== "failed");

  // vitest's own exit code is news only when no test explains it, as after an unhandled rejection.
  const failures = [...failedTools.filter((tool) => tool !== "vitest" || failed.length === 0), ...failed];
  const failureCount = failures.length + (skips === "fail" ? skipped.length : 0);
  return {
    ok: failureCount === 0,
    lines: [
      ...skipped.map(({ name }) => `SKIPPED, which fails in CI: ${name}`),
      ...failures.map((name) => `FAILED: ${name}`),
      `${passed.length} passed, ${failureCount} failed`,
    ],
  };
}
