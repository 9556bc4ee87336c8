import { existsSync, statfsSync } from "node:fs";
import { dirname } from "node:path";

const MIN_FREE_BYTES = 256 * 1024;

/** Whether the disk that holds `path` has next to no room. A program that hits that often reports something else. */
export function isDiskFull(path: string): boolean {
  if (!existsSync(path)) return path !== dirname(path) && isDiskFull(dirname(path));
  const { bavail, bsize, blocks, files, ffree } = statfsSync(path);
  return (blocks > 0 && bavail * bsize < MIN_FREE_BYTES) || (files > 0 && ffree === 0);
}
