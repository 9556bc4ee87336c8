import type { SettingsTable } from "./setting.ts";

/** What is known of an extension whether or not it runs. */
export interface ExtensionInfo {
  name: string;
  /** What it is for, in a sentence. */
  about: string;
  /** A project's settings cannot turn it off. */
  holdsBoundary?: boolean;
  /** Its `settings.ts`, which loads with the first use of any setting. */
  settings?(): Promise<{ SETTINGS: SettingsTable }>;
}
