import { statSync } from "node:fs";

/** In nanoseconds. Undefined on a file system that records none. */
export function birthTimeOf(path: string): bigint | undefined {
  // Without statx, Node reports ctime as the birth time. /proc has no birth time, so one there reveals this.
  const isCtime = process.platform === "linux" && statSync("/proc", { throwIfNoEntry: false })?.birthtimeMs;
  const born = isCtime ? 0n : statSync(path, { bigint: true }).birthtimeNs;
  return born > 0n ? born : undefined;
}
