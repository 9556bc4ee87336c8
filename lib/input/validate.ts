import * as z from "zod";
import { count, sanitizeLine, stripControlChars } from "../text/format.ts";
import { Problem } from "./problem.ts";

/** A bounded string with control characters stripped. `what` names it in the error, such as "A title". */
export function freeText(what: string, max: number): z.ZodType<string, string> {
  return z
    .string()
    .max(max, `${what} may have ${count(max, "character")} at most.`)
    .transform((text) => stripControlChars(text).trim());
}

/** Parses `value`, or throws a 400 that names the first issue. */
export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  // A message that is a whole sentence is one of ours, and needs no field name before it.
  const field = issue?.path.length && !issue.message.endsWith(".") ? `${issue.path.join(".")}: ` : "";
  throw new Problem(400, `${field}${issue?.message}`);
}

/** Validates a tool's arguments. Null and "" count as omitted, and an unknown name is an error. */
export function parseArguments<Schema extends z.ZodObject>(schema: Schema, input: object): z.output<Schema> {
  const given = Object.entries(input).filter(([, value]) => (value ?? "") !== "");
  const [unknown] = given.find(([name]) => !Object.hasOwn(schema.shape, name)) ?? [];
  if (unknown)
    throw new Problem(
      400,
      `There is no argument "${sanitizeLine(unknown, 40)}". Use ${Object.keys(schema.shape).join(", ")}.`,
    );
  return validate(schema, Object.fromEntries(given));
}
