import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The folder that the pack is installed in. */
export const PACK = join(import.meta.dirname, "..", "..");

export function extensionNames(): string[] {
  return readdirSync(join(PACK, "extensions"), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? entry.name : [],
  );
}

export function version(): string {
  return JSON.parse(readFileSync(join(PACK, "package.json"), "utf8")).version;
}
