import { constants } from "node:fs";
import { type FileHandle, open, stat } from "node:fs/promises";
import { realLocation } from "../fs/path.ts";
import { cannotRead } from "./source.ts";

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file.",
  ENOTDIR: "there is no such file.",
  EACCES: "permission is denied.",
};

/** Opens the regular file at `location`, which had no symlink in it when access was checked and must have none now. */
export async function withFile<Result>(
  location: string,
  name: string,
  use: (file: FileHandle) => Promise<Result>,
): Promise<Result> {
  const explain = (error: NodeJS.ErrnoException): never => {
    const isUrl = /^https?:\/\//i.test(name);
    throw cannotRead(name, isUrl ? "it is a web address. Use web_fetch." : (CAUSES[error.code ?? ""] ?? error.message));
  };
  const found = await stat(location).catch(explain);
  if (!found.isFile()) throw cannotRead(name, found.isDirectory() ? "it is a folder." : "it is not a regular file.");
  // Without O_NONBLOCK, a FIFO put there just now would never open.
  const file = await open(location, constants.O_RDONLY | constants.O_NONBLOCK).catch(explain);
  try {
    if (realLocation(location) !== location || (await file.stat()).ino !== found.ino) {
      throw cannotRead(name, "it was replaced after the call was checked. Try again.");
    }
    return await use(file);
  } finally {
    await file.close();
  }
}
