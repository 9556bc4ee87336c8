// A path in a tree is a string of bytes from the tree's root, which is "".
import { toBytes } from "../../../lib/fs/byte-path.ts";
import { isUnder, namesBelow } from "../../../lib/fs/path.ts";

/** The tree's path for an absolute one, if that is inside `root`. */
export function pathIn(root: string, absolute: string): string | undefined {
  return isUnder(root, absolute) ? toBytes(namesBelow(root, absolute).join("/")) : undefined;
}

export function childOf(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The folders that hold `path`, innermost first. */
export function* ancestorsOf(path: string): Generator<string> {
  for (let folder = path; folder !== ""; ) {
    folder = parentOf(folder);
    yield folder;
  }
}

export function isWithin(folder: string, path: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}
