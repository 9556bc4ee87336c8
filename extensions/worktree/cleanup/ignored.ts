import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { lstat, readdir, readlink } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import picomatch from "picomatch";
import type { Settings } from "../../../lib/config/settings.ts";
import { count } from "../../../lib/text/format.ts";
import { fieldsOf, hostGit } from "../git.ts";

const MAX_FILES = 20_000;

/** Whether an ignored file or folder of this name can be made again. */
export function disposable(settings: Settings): (name: string) => boolean {
  const names = settings["worktree.disposable"].map((name) => name.replace(/^\/|\/$/g, ""));
  return names.length > 0 ? picomatch(names, { dot: true }) : () => false;
}

/** The digest of every ignored file in a checkout that is not disposable. */
export async function digestIgnored(dir: string, settings: Settings): Promise<Record<string, string>> {
  const status = [
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--ignore-submodules=all",
    "--ignored=matching",
    "-uall",
  ];
  const ignored = fieldsOf(await hostGit(dir)(...status)).filter((entry) => entry.startsWith("!! "));
  const digests: [string, string][] = [];
  const roots = ignored.map((entry) => entry.slice(3).replace(/\/$/, ""));
  for (const path of await filesUnder(dir, roots, settings)) digests.push([path, await digestOf(join(dir, path))]);
  return Object.fromEntries(digests);
}

/** Of the files under `ignored`, those that are neither as they were set up nor as the main checkout has them. */
export async function uniqueIgnoredFiles(
  dir: string,
  ignored: string[],
  known: { digests: Record<string, string>; main: string | undefined },
  settings: Settings,
): Promise<string[]> {
  const found: string[] = [];
  for (const path of await filesUnder(dir, ignored, settings)) {
    const digest = await digestOf(join(dir, path));
    if (digest === known.digests[path]) continue;
    if (!known.main || digest !== (await digestOf(join(known.main, path)).catch(() => undefined))) found.push(path);
  }
  return found;
}

async function filesUnder(dir: string, roots: string[], settings: Settings): Promise<string[]> {
  const isDisposable = disposable(settings);
  const files: string[] = [];
  const queue = [...roots];
  for (const path of queue) {
    if (isDisposable(basename(path))) continue;
    if (queue.length > MAX_FILES) {
      throw new Error(`it has more than ${count(MAX_FILES, "ignored file")} that worktree.disposable does not name`);
    }
    const found = await lstat(join(dir, path));
    if (found.isDirectory()) for (const name of await readdir(join(dir, path))) queue.push(`${path}/${name}`);
    // A socket or a FIFO holds nothing.
    else if (found.isFile() || found.isSymbolicLink()) files.push(path);
  }
  return files;
}

export async function digestOf(file: string): Promise<string> {
  const found = await lstat(file);
  if (found.isSymbolicLink()) return `link ${await readlink(file)}`;
  if (!found.isFile()) throw new Error(`${file} is not a regular file`);
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  return hash.digest("base64url");
}
