/** Replaces each string in JSON-like data. What has not changed is returned as the same object. */
export function mapStrings<Data>(data: Data, replace: (text: string) => string): Data {
  if (typeof data === "string") return replace(data) as Data;
  if (typeof data !== "object" || data === null || ArrayBuffer.isView(data)) return data;
  const before = Object.entries(data);
  const after = before.map(([key, value]) => [key, mapStrings(value, replace)] as const);
  if (after.every(([, value], index) => Object.is(value, before[index]?.[1]))) return data;
  return (Array.isArray(data) ? after.map(([, value]) => value) : Object.fromEntries(after)) as Data;
}

export function stringsIn(data: unknown): string[] {
  if (typeof data === "string") return [data];
  return typeof data === "object" && data !== null ? Object.values(data).flatMap(stringsIn) : [];
}
