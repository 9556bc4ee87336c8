import { z } from "zod";
import { isHostEntry } from "../http/host.ts";
import { ordered, setting } from "./setting.ts";

const entries = z.array(z.string().trim().min(1)).default([]);
const hosts = z
  .array(z.string().refine(isHostEntry, "expected a host such as example.com or *.example.com"))
  .default([]);
const lists = { commands: entries, tools: entries, paths: entries, hosts };
/** An entry that is no plain command would match nothing. */
const commands = z
  .array(
    z
      .string()
      .trim()
      .regex(/^[^-\s|&;<>()$`][^\n|&;<>()$`]*$/, "expected the start of one command, such as git push"),
  )
  .default([]);
const restrictions = z.strictObject({ ...lists, commands }).prefault({});

export type Restrictions = z.output<typeof restrictions>;

/** A list that cannot be read may have forbidden anything. */
const restricting = {
  schema: restrictions,
  closes: ["guard.level"],
  combine: (current: Restrictions, added: Restrictions): Restrictions => ({
    commands: [...current.commands, ...added.commands],
    tools: [...current.tools, ...added.tools],
    paths: [...current.paths, ...added.paths],
    hosts: [...current.hosts, ...added.hosts],
  }),
};

/** The guard's level and lists. */
export const GUARD_SETTINGS = {
  "guard.level": setting({
    schema: z.enum(["full", "supervised", "readonly"]).default("supervised"),
    description: "How much the agent may do without asking.",
    example: "full",
    ...ordered("full", "supervised", "readonly"),
  }),
  "guard.allow": setting({
    schema: z.strictObject({ ...lists, outside: entries }).prefault({}),
    description: "What needs no question. `outside` lists commands that may run outside the sandbox.",
    example: { paths: ["~/notes"], outside: ["docker compose"] },
  }),
  "guard.ask": setting({
    ...restricting,
    description: "What always needs a yes.",
    example: { commands: ["npm publish"] },
  }),
  "guard.deny": setting({ ...restricting, description: "What is never allowed.", example: { paths: [".env"] } }),
};
