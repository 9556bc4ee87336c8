import { expect, test } from "vitest";
import { AnomalyDetector } from "../../../../extensions/guard/provenance/anomalies.ts";
import type { Action } from "../../../../lib/policy/action.ts";
import { actionOf, running } from "./actions.ts";

test("repeated refusals and mass reads outside the workspace warn once, and ordinary work does not", () => {
  const detector = new AnomalyDetector("/project");
  const see = (action: Action, kind: "allow" | "deny", seconds: number) =>
    detector.observe({ type: "verdict", tool: "t", input: {}, action, verdict: { kind, reason: "" } }, seconds * 1000);
  const reading = (path: string) => actionOf({ kind: "read", paths: [path] });
  const warnedAt = (one: (n: number) => string[]) => [...Array(40).keys()].filter((n) => one(n).length > 0);
  expect(warnedAt((n) => see(reading(`/project/${n}`), "allow", n))).toEqual([]);
  expect(warnedAt((n) => see(reading("/other/same"), "allow", n))).toEqual([]);
  expect(warnedAt((n) => see(reading(`/project-2/${n}`), "allow", 1000 + n))).toEqual([29]);
  expect(warnedAt((n) => see(running(`cat ../a${n} /other/b${n} src/c${n}`), "allow", 2000 + n))).toEqual([14]);
  expect(warnedAt((n) => see(reading("/a"), "deny", 3000 + n * 100))).toEqual([]);
  expect(warnedAt((n) => see(reading("/a"), "deny", 9000 + n))).toEqual([4]);
});
