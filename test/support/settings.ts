import { EXTENSIONS } from "../../extensions/list.ts";
import { resolveSettings } from "../../lib/config/resolve.ts";
import { settingsTable } from "../../lib/config/settings.ts";

export const SETTINGS = await settingsTable(EXTENSIONS);

/** What the pack makes of these settings files. */
export const resolveFiles = (files) => resolveSettings(files, SETTINGS, EXTENSIONS);
