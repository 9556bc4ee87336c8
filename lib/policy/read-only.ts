import { checkReadOnly } from "../shell/read-only.ts";
import type { Action } from "./action.ts";
import type { Rule, Verdict } from "./rule.ts";

export interface ReadOnly {
  /** What imposes the rule, such as "plan mode". */
  name: string;
  /** What to do about a change that was wanted. */
  instead: string;
  /** What passes beside reading and searching. `run` is read-only commands, `foreign` is tools marked read-only. */
  also: readonly Exclude<Action["kind"], "read" | "search" | "write">[];
}

/** What plan mode and the level `readonly` both let through. */
export const WHILE_PLANNING: ReadOnly["also"] = ["run", "fetch", "foreign", "dispatch", "plan", "delegate", "consult"];

/** Default-deny: only what is known to change nothing passes. */
export function readOnlyRule({ name, instead, also }: ReadOnly): Rule {
  const allowed = new Set<Action["kind"]>(["read", "search", ...also]);
  const deny = (why: string): Verdict => ({ kind: "deny", reason: `${name} is read-only. ${why}`, flag: "read-only" });
  return (action, { settings, discardsWrites }): Verdict => {
    if (action.kind === "write") return deny(`${action.tool} would change ${action.paths.join(", ")}. ${instead}`);
    if (action.client && !allowed.has(action.kind))
      return deny("The Pi that serves this link is in it. Tell the user.");
    if (action.kind === "coordinate" && allowed.has("consult")) {
      return deny(`${action.tool} ${action.input.action} would change something. Listing and searching still work.`);
    }
    if (!allowed.has(action.kind)) return deny(`It may not use ${action.tool}. ${instead}`);
    if (action.kind === "foreign" && !action.readOnlyHint) {
      return deny(`The ${action.tool} tool is not marked read-only by the package that provides it. ${instead}`);
    }
    if (action.kind !== "run" || discardsWrites) return { kind: "allow" };
    const checked = checkReadOnly(action.script, settings["plan.shell"] === "git" ? "git" : "readers");
    return checked.ok ? { kind: "allow", command: checked.command } : deny(checked.reason);
  };
}
