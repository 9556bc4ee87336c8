import * as z from "zod";
import { setting, type ValuesOf } from "../../lib/config/setting.ts";
import { DEFAULT_BUDGET_BYTES } from "./snapshot.ts";

export const SETTINGS = {
  "memory.budgetBytes": setting({
    schema: z.int().min(0).max(200_000).default(DEFAULT_BUDGET_BYTES),
    description: "How many bytes of notes a conversation starts with. A search finds the rest.",
    example: 16_000,
    project: (current, wanted) => wanted <= current,
  }),
};

declare module "../../lib/config/settings.ts" {
  interface Settings extends ValuesOf<typeof SETTINGS> {}
}
