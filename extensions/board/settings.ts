import * as z from "zod";
import { ordered, setting, type ValuesOf } from "../../lib/config/setting.ts";

export const SETTINGS = {
  "board.confirmClaims": setting({
    schema: z.boolean().default(true),
    description: "Ask before an agent claims, reclaims, drops or assigns a card.",
    example: false,
    ...ordered(false, true),
  }),
};

declare module "../../lib/config/settings.ts" {
  interface Settings extends ValuesOf<typeof SETTINGS> {}
}
