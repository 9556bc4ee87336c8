import type { Settings } from "../../../lib/config/settings.ts";
import type { Diagnosis } from "../../../lib/hub/offers.ts";

export type Keys = Record<"brave" | "tavily" | "exa", string | undefined>;

/** Trimmed, because a pasted key often ends in a line break. */
export function keysOf(settings: Settings, env: NodeJS.ProcessEnv): Keys {
  return {
    brave: settings["search.braveKey"]?.trim() || env.BRAVE_API_KEY?.trim(),
    tavily: settings["search.tavilyKey"]?.trim() || env.TAVILY_API_KEY?.trim(),
    exa: settings["search.exaKey"]?.trim() || env.EXA_API_KEY?.trim(),
  };
}

export function searxngUrlOf(settings: Settings, env: NodeJS.ProcessEnv): string | undefined {
  return settings["search.searxngUrl"] ?? env.SEARXNG_BASE_URL?.trim();
}

export function checkProviders(settings: Settings, env: NodeJS.ProcessEnv): Diagnosis {
  const needed: Record<string, string | undefined> = { ...keysOf(settings, env), searxng: searxngUrlOf(settings, env) };
  const usable = settings["search.providers"].filter((name) => !(name in needed) || needed[name]);
  if (usable.length > 0) return { says: `${usable.join(", ")}, in that order (none was asked)` };
  return { says: "no provider is set up", fix: "Give one in search.providers its key, or remove that setting." };
}

/** Errors quote the key that they reject, often inside JSON. This comes before any cut, which could leave part of one. */
export function withoutKeys(text: string, keys: Keys): string {
  const spellings = Object.values(keys).flatMap((key) => (key ? [key, JSON.stringify(key).slice(1, -1)] : []));
  return spellings.reduce((rest, key) => rest.replaceAll(key, "[key]"), text);
}
