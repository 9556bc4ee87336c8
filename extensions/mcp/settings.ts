import * as z from "zod";
import { cap, type ValuesOf } from "../../lib/config/setting.ts";

export const SETTINGS = {
  "mcp.expireMinutes": cap(
    z.number().positive().max(10_080).default(480),
    10,
    60,
    "How long a link from /connect works.",
  ),
};

declare module "../../lib/config/settings.ts" {
  interface Settings extends ValuesOf<typeof SETTINGS> {}
}
