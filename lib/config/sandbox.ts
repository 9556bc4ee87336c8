import { z } from "zod";
import { cap, ordered, setting } from "./setting.ts";

/** The settings of the guard's sandbox. */
export const SANDBOX_SETTINGS = {
  "guard.sandbox": setting({
    schema: z.enum(["off", "auto", "required"]).default("auto"),
    description: 'Whether commands are confined; "required" refuses them where they cannot be.',
    example: "required",
    ...ordered("off", "auto", "required"),
  }),
  "guard.withoutSandbox": setting({
    schema: z.enum(["run", "ask"]).optional(),
    description: "Where no sandbox works: run commands unconfined, or ask for each. Your first answer is saved here.",
    example: "ask",
    strictest: "ask",
    project: (_current, wanted) => wanted === "ask",
  }),
  "guard.passEnv": setting({
    schema: z.array(z.string().trim().min(1)).default([]),
    description: "Secret variables that commands may still see; * is a wildcard.",
    example: ["NPM_TOKEN"],
    strictest: [],
    project: (current, wanted) => wanted.every((name) => current.includes(name)),
  }),
  "guard.commandMinutes": cap(
    z.number().positive().max(10_080).default(30),
    1,
    120,
    "Minutes that a confined command may take.",
  ),
  "guard.commandCpuMinutes": cap(
    z.number().positive().default(60),
    1,
    240,
    "Minutes of CPU time for each of its processes.",
  ),
  "guard.commandMemoryGb": cap(
    z.number().positive().default(16),
    1,
    4,
    "Gigabytes of memory for each of its processes.",
  ),
};
