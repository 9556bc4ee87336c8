import { isDeepStrictEqual } from "node:util";
import { extensionNames } from "../build/pack.ts";
import { readSettingsFiles, type SettingsFile, stampOf } from "./files.ts";
import { resolveSettings } from "./resolve.ts";
import type { Settings } from "./schema.ts";

/** The settings as the files have them now, so that a mended file takes effect without a restart. */
export class CurrentSettings {
  readonly #agentDir: string;
  readonly #warn: (message: string) => void;
  #last: { cwd: string; files: SettingsFile[]; stamp: string | undefined; settings: Settings } | undefined;

  constructor(agentDir: string, warn: (message: string) => void) {
    this.#agentDir = agentDir;
    this.#warn = warn;
  }

  /** The same object for as long as the files say the same. */
  in(cwd: string): Settings {
    const last = this.#last?.cwd === cwd ? this.#last : undefined;
    const stamp = last && stampOf(last.files);
    if (stamp !== undefined && stamp === last?.stamp) return last.settings;
    const files = readSettingsFiles(this.#agentDir, cwd);
    let settings = last?.settings;
    if (!settings || !isDeepStrictEqual(files, last?.files)) {
      const resolved = resolveSettings(files, extensionNames());
      resolved.warnings.forEach(this.#warn);
      settings = resolved.settings;
    }
    this.#last = { cwd, files, stamp: files.some(({ problem }) => problem) ? undefined : stamp, settings };
    return settings;
  }
}
