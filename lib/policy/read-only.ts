import { checkReadOnly } from "../shell/read-only.ts";
import type { Rule, Verdict } from "./gate.ts";

export interface ReadOnlyWording {
  /** What imposes the rule, such as "plan mode". */
  name: string;
  /** What to do about a change that was wanted. */
  instead: string;
}

/** Default-deny: only what is known to change nothing passes. */
export function readOnlyRule({ name, instead }: ReadOnlyWording): Rule {
  const deny = (why: string): Verdict => ({ kind: "deny", reason: `${name} is read-only. ${why}` });
  return (action, { cwd, settings }): Verdict => {
    switch (action.kind) {
      case "read":
      case "plan":
      case "dispatch":
        return { kind: "allow" };
      case "run": {
        const checked = checkReadOnly(action.script, { allow: settings["plan.shell"], cwd });
        return checked.ok ? { kind: "allow", command: checked.command } : deny(checked.reason);
      }
      case "write":
        return deny(`${action.tool} would change ${action.paths.join(", ")}. ${instead}`);
      case "foreign":
        if (action.readOnlyHint) return { kind: "allow" };
        return deny(`The ${action.tool} tool is not marked read-only by the package that provides it. ${instead}`);
    }
  };
}
