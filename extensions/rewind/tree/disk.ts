import { closeSync, constants, fstatSync, lstatSync, openSync, readdirSync, readFileSync, type Stats } from "node:fs";
import { onDisk } from "../../../lib/fs/byte-path.ts";
import { inFolder } from "../../../lib/fs/in-folder.ts";
import { nameOf, parentOf } from "./path.ts";

/** Nothing where the path has gone. Throws if that cannot be told. */
export function statIn(root: string, path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(root, path), { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Nothing where the folder cannot be read. */
export function namesIn(root: string, folder: string): string[] | undefined {
  try {
    return readdirSync(onDisk(root, folder), "latin1");
  } catch {
    return undefined;
  }
}

/** The bytes of a regular file, reached through no symlink. Nothing if there is none, or it has more than `maxBytes`. */
export function readIn(root: string, path: string, maxBytes: number): Buffer | undefined {
  let descriptor: number | undefined;
  try {
    const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    descriptor = inFolder(root, parentOf(path), (held) => openSync(onDisk(held, nameOf(path)), flags));
    const stats = fstatSync(descriptor);
    return stats.isFile() && stats.size <= maxBytes ? readFileSync(descriptor) : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
