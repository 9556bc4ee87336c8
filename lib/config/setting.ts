import type * as z from "zod";

export interface Setting<Schema extends z.ZodType = z.ZodType> {
  /** With its default. */
  schema: Schema;
  description: string;
  example: z.input<Schema>;
  /** Makes it a boundary: the value that it takes when it cannot be read. */
  strictest?: z.output<Schema>;
  /** In a file that cannot be parsed, it takes its strictest value only if its name is there. */
  isOptIn?: boolean;
  /** Other boundaries that take their strictest value when this one cannot be read. */
  closes?: string[];
  /** For a list that a project adds to and cannot replace. */
  combine?(current: z.output<Schema>, added: z.output<Schema>): z.output<Schema>;
  /** Whether a project's file may change it from `current` to `wanted`. Without this it is the person's alone. */
  project?(current: z.output<Schema>, wanted: z.output<Schema>): boolean;
}

/** Settings by their dotted names. */
export type SettingsTable = Record<string, Setting>;

export type ValuesOf<Table extends SettingsTable> = { [Name in keyof Table]: z.output<Table[Name]["schema"]> };

/** Ties the example and the rules to the schema's type. */
export function setting<Schema extends z.ZodType>(definition: Setting<Schema>): Setting<Schema> {
  return definition;
}

/** A boundary whose values are listed loosest first. A project may only move it towards the end. */
export function ordered<const Value>(...values: [Value, ...Value[]]): {
  strictest: Value;
  project(current: Value, wanted: Value): boolean;
} {
  return {
    strictest: values.at(-1) ?? values[0],
    project: (current, wanted) => values.indexOf(wanted) >= values.indexOf(current),
  };
}

/** A boundary that a project may only lower. */
export function cap(
  schema: z.ZodDefault<z.ZodNumber>,
  strictest: number,
  example: number,
  description: string,
): Setting<typeof schema> {
  return setting({ schema, description, example, strictest, project: (current, wanted) => wanted <= current });
}
