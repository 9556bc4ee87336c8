import * as z from "zod";
import { cap, type ValuesOf } from "../../lib/config/setting.ts";

export const SETTINGS = {
  "subagent.maxParallel": cap(z.int().min(1).max(32).default(4), 1, 2, "How many subagents run at once."),
  "subagent.maxDepth": cap(z.int().min(0).max(5).default(1), 0, 2, "Levels of subagents; at 1 a subagent starts none."),
  "subagent.maxTurns": cap(z.int().min(1).default(100), 1, 40, "Model requests in one run."),
  "subagent.maxMinutes": cap(z.number().positive().max(1440).default(30), 1, 10, "Minutes that one run may take."),
  "subagent.maxCost": cap(z.number().min(0).default(5), 0, 1.5, "Dollars that one run may spend, at Pi's prices."),
};

declare module "../../lib/config/settings.ts" {
  interface Settings extends ValuesOf<typeof SETTINGS> {}
}
