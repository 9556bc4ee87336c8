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
  "plan.model": setting({
    schema: z.string().trim().min(1).optional(),
    description:
      "The model for plan mode: an id, provider/id or a family, with :high or another thinking level if you like.",
    example: "anthropic/claude-opus-4-5:high",
  }),
};

declare module "../../lib/config/settings.ts" {
  interface Settings extends ValuesOf<typeof SETTINGS> {}
}
