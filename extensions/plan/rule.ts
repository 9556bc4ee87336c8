import { readOnlyRule, WHILE_PLANNING } from "../../lib/policy/read-only.ts";
import type { Rule } from "../../lib/policy/rule.ts";

export function planModeRule(hasTool: boolean): Rule {
  const instead = hasTool
    ? "Put the change in the plan (plan write) and submit it; it can be made once the user approves."
    : "Describe the change instead; only the user can leave plan mode.";
  return readOnlyRule({ name: "plan mode", instead, also: WHILE_PLANNING });
}
