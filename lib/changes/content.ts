import { createHash } from "node:crypto";
import { lstat, readlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { withFile } from "../documents/file.ts";
import { isUnder, realLocation } from "../fs/path.ts";
import { findCheckout } from "../git/checkout.ts";
import { Problem } from "../input/problem.ts";
import { sanitizeLine } from "../text/format.ts";
import { type GitReader, literal } from "./reader.ts";

export const LFS_POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-\S+ \S+\n)*oid sha256:([\da-f]{64})\nsize (\d+)\n?$/;
const MAX_POINTER_BYTES = 1024;
const GIT_CRYPT_HEADER = Buffer.from("\0GITCRYPT\0");
export const LINK_MODE = "120000";

/** A file or a symlink. As git has it, a link's content is the name of its target. */
export interface Content {
  /** Git's: 100644, 100755 or 120000. */
  mode: string;
  size: number;
  /** Absent if there are more than were asked for. */
  bytes?: Buffer;
}

export function gitMode(isLink: boolean, permissions: number): string {
  return isLink ? LINK_MODE : permissions & 0o100 ? "100755" : "100644";
}

/** What is at `path` below `dir`, with no symlink followed. Nothing if that is no file or link. */
export async function workingContent(dir: string, path: string, maxBytes: number): Promise<Content | undefined> {
  const location = join(realLocation(dir), path);
  if (!isUnder(realLocation(dir), location) || realLocation(dirname(location)) !== dirname(location)) {
    throw new Problem(403, "This path leads out of the tree.");
  }
  const found = await lstat(location).catch(() => undefined);
  if (found?.isSymbolicLink()) return { mode: LINK_MODE, size: found.size, bytes: await readlink(location, "buffer") };
  return found?.isFile() ? readRegular(location, path, maxBytes) : undefined;
}

/** A file of `commit` as a checkout would write it, through git's filters. Throws where they do not work. */
export async function committedContent(
  git: GitReader,
  commit: string,
  path: string,
  maxBytes: number,
): Promise<Content | undefined> {
  const [listed, attributes] = await Promise.all([
    git.read(["ls-tree", "-z", "--long", commit, "--", literal(path)]),
    git.read(["check-attr", "-z", "filter", "--", `./${path}`]),
  ]);
  const [, mode, id, size] = /^(\d+) blob (\S+) +(\d+)\t/.exec(listed.text) ?? [];
  if (!mode || !id) return undefined;
  if (Number(size) > Math.max(maxBytes, MAX_POINTER_BYTES)) return { mode, size: Number(size) };
  const filter = attributes.text.split("\0")[2] ?? "unspecified";
  const isRaw = mode === LINK_MODE || filter === "lfs";
  const hasFilter = !isRaw && !/^(?:unspecified|unset|set)$/.test(filter);
  // Unless a filter is required, git passes over its failure and prints what is stored.
  const strict = hasFilter ? ["-c", `filter.${filter}.required=true`] : [];
  const how = isRaw ? ["blob"] : ["--filters", `--path=${path}`];
  const { bytes, cut } = await git.read([...strict, "cat-file", ...how, id], { maxBytes }).catch((error: unknown) => {
    throw hasFilter ? unreadable(path, `git's filter "${filter}" failed or is not set up`) : error;
  });
  if (cut) return { mode, size: bytes.length };
  if (bytes.subarray(0, GIT_CRYPT_HEADER.length).equals(GIT_CRYPT_HEADER)) throw unreadable(path, "it is encrypted");
  const pointer = filter === "lfs" && LFS_POINTER.exec(bytes.subarray(0, MAX_POINTER_BYTES).toString());
  if (!pointer) return { mode, size: bytes.length, bytes };
  return { ...(await lfsObject(git.dir, path, pointer[1] ?? "", maxBytes)), mode };
}

/** Read from LFS's own folder, because its filter would download what is missing. */
async function lfsObject(dir: string, path: string, id: string, maxBytes: number): Promise<Content> {
  const common = realLocation(findCheckout(dir)?.git?.common ?? dir);
  const location = join(common, "lfs", "objects", id.slice(0, 2), id.slice(2, 4), id);
  const found = await readRegular(location, path, maxBytes).catch(() => undefined);
  if (found && (!found.bytes || createHash("sha256").update(found.bytes).digest("hex") === id)) return found;
  throw unreadable(path, "Git LFS has not downloaded it. Run git lfs fetch");
}

function readRegular(location: string, path: string, maxBytes: number): Promise<Content> {
  return withFile(location, path, async (file) => {
    const { mode, size } = await file.stat();
    return { mode: gitMode(false, mode), size, bytes: size <= maxBytes ? await file.readFile() : undefined };
  });
}

function unreadable(path: string, why: string): Problem {
  return new Problem(409, sanitizeLine(`The old ${path} cannot be read: ${why}.`), "filter");
}
