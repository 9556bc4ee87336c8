import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { readText } from "./text-file.ts";

const MAX_BYTES = 64 * 1024;

/** Reads a small record. Returns undefined if the file is missing, too large, or not JSON. */
export function readJsonFile(path: string, maxBytes = MAX_BYTES): unknown {
  try {
    return JSON.parse(readText(path, maxBytes));
  } catch {
    return undefined;
  }
}

/** Replaces a private file atomically. It loads no package and skips fsync, because it runs at start-up. */
export function writeJsonFile(path: string, value: unknown): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.${process.pid}`, JSON.stringify(value), { mode: 0o600 });
  renameSync(`${path}.${process.pid}`, path);
}
