import { closeSync, constants, openSync, readlinkSync, realpathSync } from "node:fs";
import { onDisk, toText } from "./byte-path.ts";

/**
 * Runs `work` with a name for `folder` that is sure to lead there. A background job could otherwise put a symlink in a
 * folder's place, and have Pi read or write outside the workspace. `folder` is a byte path below `root`.
 */
export function inFolder<Result>(root: string, folder: string, work: (held: string) => Result): Result {
  const expected = onDisk(root, folder);
  const check = (real: Buffer): void => {
    if (!real.equals(Buffer.from(expected))) throw new Error(`${toText(folder)} is now a symlink`);
  };
  if (process.platform !== "linux") {
    check(realpathSync.native(expected, "buffer"));
    return work(expected.toString());
  }
  const descriptor = openSync(expected, constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    const held = `/proc/self/fd/${descriptor}`;
    check(readlinkSync(held, "buffer"));
    return work(held);
  } finally {
    closeSync(descriptor);
  }
}
