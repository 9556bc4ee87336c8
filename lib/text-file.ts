import { readFileSync, statSync } from "node:fs";

/** A UTF-8 file that a person may have edited. A FIFO, a device or a huge file is refused before it can stall Pi. */
export function readText(path: string, maxBytes: number): string {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error("it is not a regular file");
  if (stats.size > maxBytes) throw new Error(`it is larger than ${maxBytes / 1024} KiB`);
  return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
}
