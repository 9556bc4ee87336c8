import * as z from "zod";
import { ordered, setting, type ValuesOf } from "../../lib/config/setting.ts";

export const SETTINGS = {
  "plan.shell": setting({
    schema: z.enum(["readers", "git"]).default("readers"),
    description: "What the shell may run in plan mode: the read-only programs, or read-only git alone.",
    example: "git",
    ...ordered("readers", "git"),
  }),
};

declare module "../../lib/config/settings.ts" {
  interface Settings extends ValuesOf<typeof SETTINGS> {}
}
