import * as z from "zod";
import { ordered, setting, type ValuesOf } from "../../lib/config/setting.ts";

export const SETTINGS = {
  "plan.shell": setting({
    schema: z.enum(["sandbox", "readers", "git"]).default("sandbox"),
    description:
      "What the shell may run in plan mode: anything, with its writes discarded; the read-only programs; or read-only git alone.",
    example: "git",
    ...ordered("sandbox", "readers", "git"),
  }),
};

declare module "../../lib/config/settings.ts" {
  interface Settings extends ValuesOf<typeof SETTINGS> {}
}
