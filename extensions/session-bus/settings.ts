import * as z from "zod";
import { cap, type ValuesOf } from "../../lib/config/setting.ts";

export const SETTINGS = {
  "session.maxExchange": cap(
    z.int().min(1).max(1000).default(12),
    1,
    30,
    "How many messages agents may send in answer to one another before a person has to speak.",
  ),
};

declare module "../../lib/config/settings.ts" {
  interface Settings extends ValuesOf<typeof SETTINGS> {}
}
