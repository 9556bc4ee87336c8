import { homedir } from "node:os";
import { leadsTo } from "../../../../lib/fs/path.ts";
import type { Places } from "../../rules/places.ts";
import type { Standalone } from "../backend.ts";
import { profileOf } from "../profile.ts";

export interface Access {
  /** Its own credential stores. All others stay hidden. */
  stores: string[];
  writable?: string[];
  unlocked?: string[];
  /** With this it has the commands' /tmp, since its arguments name files. It is the program's path. */
  inPrivateTemp?: string;
}

/** For a program that gets the person's network and one login. */
export function confinementFor(places: Places, { stores, writable = [], unlocked, inPrivateTemp }: Access): Standalone {
  const revealed = stores.flatMap((path) => [path, ...leadsTo(path)]);
  const needed = [
    homedir(),
    places.workspace,
    ...revealed,
    ...writable,
    process.env.SSH_AUTH_SOCK ?? [],
    inPrivateTemp ?? [],
  ];
  return {
    profile: profileOf(places, writable, { revealed, unlocked }),
    network: "host",
    privateTemp: inPrivateTemp ? needed.flat().flatMap((path) => [path, ...leadsTo(path)]) : undefined,
  };
}

/** Git's settings as variables, after those that `env` has. */
export function gitSettings(env: NodeJS.ProcessEnv, settings: Record<string, string>): NodeJS.ProcessEnv {
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const entries = Object.entries(settings).flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...Object.fromEntries(entries), GIT_CONFIG_COUNT: String(first + entries.length / 2) };
}
