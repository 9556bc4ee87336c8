import * as z from "zod";
import { setting, type ValuesOf } from "../../lib/config/setting.ts";

export const SETTINGS = {
  "rewind.days": setting({
    schema: z.int().min(1).max(365).default(14),
    description: "How many days checkpoints are kept.",
    example: 30,
  }),
  "rewind.maxMegabytes": setting({
    schema: z.int().min(1).default(4096),
    description: "The most that the checkpoints of all projects may take on disk. The oldest go first.",
    example: 1024,
  }),
};

declare module "../../lib/config/settings.ts" {
  interface Settings extends ValuesOf<typeof SETTINGS> {}
}
