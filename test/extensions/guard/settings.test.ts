import { expect, test } from "vitest";
import { resolveFiles } from "../../support/settings.ts";

test.each([
  ["actionsPerHour", undefined, 10, 10],
  ["actionsPerHour", 10, 11, 10],
  ["actionsPerHour", 10, "many", 0],
  ["costPerDay", 5, 2.5, 2.5],
  ["costPerDay", 5, null, 0],
  ["repeatedFailures", undefined, false, 5],
  ["repeatedFailures", false, 9, 9],
  ["auditDays", undefined, 90, 90],
])("guard.%s of %s, with a project's %s, is %s", (key, own, project, result) => {
  const files = [
    { path: "own", scope: "user" as const, values: own === undefined ? {} : { guard: { [key]: own } } },
    { path: "project", scope: "project" as const, values: { guard: { [key]: project } } },
  ];
  expect(resolveFiles(files).settings).toHaveProperty([`guard.${key}`], result);
});
