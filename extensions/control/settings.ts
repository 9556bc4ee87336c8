import * as z from "zod";
import { ordered, setting, type ValuesOf } from "../../lib/config/setting.ts";

export const SETTINGS = {
  "updates.check": setting({
    schema: z.boolean().default(true),
    description: "Look for a newer pi-belay, at most once a day.",
    example: false,
    ...ordered(true, false),
  }),
};

declare module "../../lib/config/settings.ts" {
  interface Settings extends ValuesOf<typeof SETTINGS> {}
}
