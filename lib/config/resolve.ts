import { closest } from "fastest-levenshtein";
import type { ExtensionInfo } from "./extension-info.ts";
import { givenValues, isRecord, mayDisable, type SettingsFile } from "./files.ts";
import type { Setting, SettingsTable } from "./setting.ts";
import type { Settings } from "./settings.ts";

export interface Resolved {
  settings: Settings;
  warnings: string[];
  /** The files that set each setting. One that is absent has its default. */
  sources: Map<string, SettingsFile[]>;
  /** Those that have their strictest value, because something could not be read. */
  closed: Set<string>;
}

/** Merges the files in order. A bad value costs only its own setting, and a boundary then fails closed. */
export function resolveSettings(
  files: SettingsFile[],
  definitions: SettingsTable,
  extensions: readonly ExtensionInfo[],
): Resolved {
  const table = new Map(Object.entries(definitions));
  const names = extensions.map(({ name }) => name);
  const values = Object.fromEntries([...table].map(([name, { schema }]) => [name, schema.parse(undefined)]));
  const warnings: string[] = [];
  const sources = new Map<string, SettingsFile[]>();
  const closed = new Set<string>();
  const failClosed = (name: string): void => {
    closed.add(name);
    table.get(name)?.closes?.forEach(failClosed);
  };

  /** Takes one entry of a file, and returns what is wrong with it. */
  const apply = (scope: SettingsFile["scope"], key: string, value: unknown): string[] => {
    const setting = table.get(key);
    if (!setting) {
      const inside = [...table.keys()].filter((name) => name.startsWith(`${key}.`));
      inside.forEach(failClosed);
      const [name = "", inner = "enabled"] = key.split(".");
      if (names.includes(name) && /^(?:en|dis)abled?$/.test(inner) && /^(?:true|false|off)$/.test(String(value))) {
        return [`"${key}" is no switch. To turn it off, write ${JSON.stringify({ disabled: [name] })} instead.`];
      }
      if (inside[0]) return [`"${key}" must be an object. Example: ${example(inside[0], table)}`];
      return [`"${key}" is not a setting. Did you mean "${closest(key, [...table.keys()])}"?`];
    }
    const parsed = setting.schema.safeParse(value);
    if (!parsed.success) {
      failClosed(key);
      return [
        `"${key}" is not valid (${parsed.error.issues[0]?.message}), so ${fallback(setting)}. Example: ${example(key, table)}`,
      ];
    }
    if (key === "disabled") {
      return (parsed.data as string[]).flatMap((name) => {
        const extension = extensions.find((each) => each.name === name);
        if (extension && !mayDisable(scope, extension))
          return `a project cannot disable "${name}", which holds a boundary.`;
        values.disabled = [...(values.disabled as string[]), name];
        return extension ? [] : `"${name}" is not an extension. Did you mean "${closest(name, names)}"?`;
      });
    }
    if (setting.combine) {
      values[key] = setting.combine(values[key], parsed.data);
      return [];
    }
    if (scope === "project" && !setting.project?.(values[key], parsed.data)) {
      return [`"${key}" is ignored, because a project can only tighten a boundary. Set it in your own belay.json.`];
    }
    values[key] = parsed.data;
    return [];
  };

  for (const file of files) {
    const { path, scope, values: given, problem } = file;
    if (problem) {
      warnings.push(problem);
      [...table.keys()].forEach(failClosed);
    }
    const faults = flatten(given, table).flatMap(([key, value]) => {
      const found = apply(scope, key, value);
      if (sources.get(key)?.includes(file))
        return [...found, `"${key}" is set twice, with a dot and nested. Keep one.`];
      if (found.length === 0 || key === "disabled") sources.set(key, [...(sources.get(key) ?? []), file]);
      return found;
    });
    warnings.push(...faults.map((fault) => `${path}: ${fault}`));
  }
  // Last, so that no later entry opens them again.
  for (const name of closed) {
    const { strictest, isOptIn } = table.get(name) ?? {};
    // A ceiling of 0 must not halt a person who never set one.
    if (isOptIn && !files.some((file) => mayHave(file, name))) closed.delete(name);
    else values[name] = strictest ?? values[name];
  }
  return { settings: values as unknown as Settings, warnings, sources, closed };
}

/** Of a file that is no JSON, only its text can tell. */
function mayHave(file: SettingsFile, name: string): boolean {
  return file.problem ? Boolean(file.text?.includes(name.replace(/.*\./, ""))) : givenValues(file, name).length > 0;
}

/** People write both `{ "plan": { "shell": … } }` and, after reading the docs, `{ "plan.shell": … }`. */
function flatten(values: Record<string, unknown>, table: Map<string, Setting>): [string, unknown][] {
  return Object.entries(values).flatMap(([key, value]): [string, unknown][] => {
    if (key === "$schema") return [];
    if (!isRecord(value) || table.has(key)) return [[key, value]];
    return Object.entries(value).map(([inner, leaf]) => [`${key}.${inner}`, leaf]);
  });
}

function fallback({ strictest, closes }: Setting): string {
  if (closes) return `${closes.join(" and ")} takes its strictest value`;
  return strictest === undefined ? "it is ignored" : `its strictest value, ${JSON.stringify(strictest)}, is used`;
}

function example(name: string, table: Map<string, Setting>): string {
  return JSON.stringify(name.split(".").reduceRight((inner, key) => ({ [key]: inner }), table.get(name)?.example));
}
