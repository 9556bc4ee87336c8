import { z } from "zod";

const port = z.int().min(0).max(65535).default(0);

const origin = z
  .url({ protocol: /^https?$/, abort: true })
  .refine((url) => new URL(url).href === `${new URL(url).origin}/`, "expected an address with no path");

/** Every setting, by its dotted name. */
export const settingsSchema = z.object({
  disabled: z
    .array(z.string())
    .default([])
    .meta({ description: "Extensions to turn off.", examples: [["plan"]] }),
  "serve.openBrowser": z
    .boolean()
    .default(true)
    .meta({ description: "Open pages in the browser. The URL is printed either way.", examples: [false] }),
  "serve.port": port.meta({ description: "The port of your own pages; 0 takes any free one.", examples: [7400] }),
  "share.port": port.meta({ description: "The port of shared links; 0 takes any free one.", examples: [7401] }),
  "share.publicUrl": origin.optional().meta({
    description: "A tunnel's address, printed in links and accepted as Host.",
    examples: ["https://review.example.com"],
  }),
  "plan.shell": z
    .enum(["readers", "git"])
    .default("readers")
    .meta({ description: 'What the shell may run in plan mode; "git" allows read-only git alone.', examples: ["git"] }),
});

export type Settings = z.infer<typeof settingsSchema>;
export type SettingName = keyof Settings;

/** Boundary settings with their values, loosest first. A project may only move one towards the end. */
export const STRICTNESS: { readonly [Name in SettingName]?: readonly Settings[Name][] } = {
  "plan.shell": ["readers", "git"],
};

/** Settings that a project may set as it likes. The rest decide where links lead, and are the person's alone. */
export const PROJECT_MAY_SET: readonly SettingName[] = ["serve.openBrowser", "serve.port"];
