import { readOnlyRule } from "../../../lib/policy/read-only.ts";
import type { Rule } from "../../../lib/policy/rule.ts";
import type { Brief } from "./protocol.ts";

const INSTEAD = "Say in your answer what is left to do.";

/** Holds a child to its brief, whatever another extension turns on, and to plan mode once the person enters it. */
export function childRule({ tools, readOnly, shell }: Brief, planning: boolean): Rule {
  const narrowed = readOnly
    ? readOnlyRule({ name: "this subagent", instead: INSTEAD, also: shell ? ["run"] : [] })
    : readOnlyRule({ name: "the user has entered plan mode, which", instead: INSTEAD, also: ["run", "consult"] });
  return (action, context) => {
    if (!tools.includes(action.tool))
      return { kind: "deny", reason: `this subagent may not use ${action.tool}. ${INSTEAD}` };
    return readOnly || planning ? narrowed(action, context) : undefined;
  };
}
