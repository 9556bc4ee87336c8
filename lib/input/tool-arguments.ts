/** The part of JSON Schema that the pack's tools use. */
interface Schema {
  type?: string;
  enum?: string[];
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
}

/**
 * Undoes provider quirks: some fill every optional argument with null, "" or 0, and some send an array as a JSON
 * string. A blank string is kept as "", so that `hasFiller` can recognize such a call.
 */
export function normalizeArguments(parameters: object, given: unknown): Record<string, unknown> {
  if (typeof given !== "object" || given === null) return {};
  const { properties = {}, required = [] } = parameters as Schema;
  const entries = Object.entries(given).map(([name, value]) => {
    const schema = Object.hasOwn(properties, name) ? properties[name] : undefined;
    return [name, schema && !required.includes(name) ? normalizeOptional(schema, value) : value];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Whether the provider filled in omitted arguments. An empty array or an enum value may then be filler too. */
export function hasFiller(input: object): boolean {
  return Object.values(input).includes("");
}

/** An integer 0 counts as omitted: ids and counts start at 1, and offsets default to 0. */
function normalizeOptional(schema: Schema, value: unknown): unknown {
  if (typeof value === "string" && value.trim() === "")
    return schema.type === "string" && !schema.enum ? "" : undefined;
  if (value === null || (schema.type === "integer" && Number(value) === 0)) return undefined;
  if (schema.type !== "array") return value;
  const list = typeof value === "string" ? parseJsonOrKeep(value) : value;
  if (!Array.isArray(list)) return isBlank(list) ? undefined : [list];
  const items = list.filter((item) => !isBlank(item));
  return list.length > 0 && items.length === 0 ? undefined : items;
}

function isBlank(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).every(isBlank) : !value;
}

function parseJsonOrKeep(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Validation says what is wrong with it.
    return text;
  }
}
