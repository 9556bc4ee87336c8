import { z } from "zod";
import { count, sanitizeLine, stripControlChars } from "../text/format.ts";
import { Problem } from "./problem.ts";

/** Free text, cleaned and bounded. `what` begins the refusal. */
export function words(what: string, max: number): z.ZodType<string, string> {
  return z
    .string()
    .max(max, `${what} may have ${count(max, "character")} at most.`)
    .transform((text) => stripControlChars(text).trim());
}

/** `value` as the schema has it, or a refusal that names the first fault. */
export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  // A whole sentence was written for a person, and needs no field's name before it.
  const field = issue?.path.length && !issue.message.endsWith(".") ? `${issue.path.join(".")}: ` : "";
  throw new Problem(400, `${field}${issue?.message}`);
}

/** A tool's arguments. Some models fill in every one that they do not need with null or "". */
export function argumentsOf<Schema extends z.ZodObject>(schema: Schema, input: object): z.output<Schema> {
  const given = Object.entries(input).filter(([, value]) => (value ?? "") !== "");
  const [unknown] = given.find(([name]) => !Object.hasOwn(schema.shape, name)) ?? [];
  if (unknown)
    throw new Problem(
      400,
      `There is no argument "${sanitizeLine(unknown, 40)}". Use ${Object.keys(schema.shape).join(", ")}.`,
    );
  return checked(schema, Object.fromEntries(given));
}
