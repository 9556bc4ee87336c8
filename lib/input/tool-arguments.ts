/** The part of JSON Schema that the pack's tools use. */
interface Schema {
  type?: string;
  enum?: string[];
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
}

/**
 * A call's arguments as its model meant them. Some providers fill in every optional one with null, "" or 0, and some
 * send a list as a string of JSON. A blank text stays, as "": it is how `isFilled` knows such a call.
 */
export function normalizeArguments(parameters: object, given: unknown): Record<string, unknown> {
  if (typeof given !== "object" || given === null) return {};
  const { properties = {}, required = [] } = parameters as Schema;
  const entries = Object.entries(given).map(([name, value]) => {
    const schema = Object.hasOwn(properties, name) ? properties[name] : undefined;
    return [name, schema && !required.includes(name) ? optional(schema, value) : value];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Whether the provider has filled in what the model left out. An empty list or an enum's value may then mean nothing. */
export function isFilled(input: object): boolean {
  return Object.values(input).includes("");
}

/** No optional whole number of ours means anything at 0: ids and counts start at 1, and an offset defaults to it. */
function optional(schema: Schema, value: unknown): unknown {
  if (typeof value === "string" && value.trim() === "")
    return schema.type === "string" && !schema.enum ? "" : undefined;
  if (value === null || (schema.type === "integer" && Number(value) === 0)) return undefined;
  if (schema.type !== "array") return value;
  const list = typeof value === "string" ? parsed(value) : value;
  if (!Array.isArray(list)) return isBlank(list) ? undefined : [list];
  const items = list.filter((item) => !isBlank(item));
  return list.length > 0 && items.length === 0 ? undefined : items;
}

function isBlank(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).every(isBlank) : !value;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Validation says what is wrong with it.
    return text;
  }
}
