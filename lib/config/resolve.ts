import { closest } from "fastest-levenshtein";
import { isRecord, mayDisable, type SettingsFile } from "./files.ts";
import { PROJECT_MAY_SET, type SettingName, type Settings, STRICTNESS, settingsSchema } from "./schema.ts";

const NAMES = Object.keys(settingsSchema.shape) as SettingName[];

export interface Resolved {
  settings: Settings;
  warnings: string[];
}

/** Merges the files in order. A bad value costs only its own setting, and a boundary then fails closed. */
export function resolveSettings(files: SettingsFile[], extensions: readonly string[]): Resolved {
  const values: Record<string, unknown> = settingsSchema.parse({});
  const warnings: string[] = [];
  const tighten = (names: SettingName[]): void => {
    for (const name of names) values[name] = STRICTNESS[name]?.at(-1) ?? values[name];
  };

  for (const file of files) {
    const warn = (message: string): number => warnings.push(`${file.path}: ${message}`);
    if (file.problem) {
      warnings.push(file.problem);
      tighten(NAMES);
    }
    for (const [key, value] of flatten(file.values)) {
      const name = NAMES.find((known) => known === key);
      if (!name) {
        const inside = NAMES.filter((known) => known.startsWith(`${key}.`));
        tighten(inside);
        if (inside[0]) warn(`"${key}" must be an object. Example: ${example(inside[0])}`);
        else warn(`"${key}" is not a setting. Did you mean "${closest(key, NAMES)}"?`);
        continue;
      }
      const parsed = settingsSchema.shape[name].safeParse(value);
      if (!parsed.success) {
        tighten([name]);
        const used = JSON.stringify(values[name]) ?? "none";
        warn(
          `"${name}" is not valid (${parsed.error.issues[0]?.message}), so ${used} is used. Example: ${example(name)}`,
        );
      } else if (name === "disabled") {
        const named = parsed.data as string[];
        for (const one of named) {
          if (!mayDisable(file.scope, one)) warn(`a project cannot disable "${one}", which holds a boundary.`);
          else if (!extensions.includes(one))
            warn(`"${one}" is not an extension. Did you mean "${closest(one, extensions)}"?`);
        }
        values.disabled = [...(values.disabled as string[]), ...named.filter((one) => mayDisable(file.scope, one))];
      } else if (file.scope === "user" || projectMaySet(name, values[name], parsed.data)) {
        values[name] = parsed.data;
      } else {
        warn(`"${name}" is ignored, because a project can only tighten a boundary. Set it in your own belay.json.`);
      }
    }
  }
  return { settings: values as Settings, warnings };
}

function projectMaySet(name: SettingName, current: unknown, wanted: unknown): boolean {
  const order: readonly unknown[] | undefined = STRICTNESS[name];
  return order ? order.indexOf(wanted) >= order.indexOf(current) : PROJECT_MAY_SET.includes(name);
}

/** People write both `{ "plan": { "shell": … } }` and, after reading the docs, `{ "plan.shell": … }`. */
function flatten(values: Record<string, unknown>): [string, unknown][] {
  return Object.entries(values).flatMap(([key, value]): [string, unknown][] => {
    if (key === "$schema") return [];
    if (!isRecord(value) || key in settingsSchema.shape) return [[key, value]];
    return Object.entries(value).map(([inner, leaf]) => [`${key}.${inner}`, leaf]);
  });
}

function example(name: SettingName): string {
  const [value] = (settingsSchema.shape[name].meta()?.examples ?? []) as unknown[];
  return JSON.stringify(name.split(".").reduceRight((inner, key) => ({ [key]: inner }), value));
}
