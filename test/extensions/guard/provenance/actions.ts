import type { Action, Effect } from "../../../../lib/policy/action.ts";
import { analyzeScript } from "../../../../lib/shell/analysis.ts";

export const actionOf = (effect: Effect, input = {}): Action => ({
  ...effect,
  tool: "t",
  id: "1",
  input,
  info: undefined,
});

export const running = (command: string, cwd = "/project") =>
  actionOf({ kind: "run", script: analyzeScript(command, cwd) });
