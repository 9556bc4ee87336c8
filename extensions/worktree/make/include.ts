import { constants, existsSync, lstatSync } from "node:fs";
import { copyFile, mkdir, readlink, symlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Settings } from "../../../lib/config/settings.ts";
import { isUnder, realLocation } from "../../../lib/fs/path.ts";
import { readText } from "../../../lib/fs/text-file.ts";
import { count, messageOf } from "../../../lib/text/format.ts";
import { disposable } from "../cleanup/ignored.ts";
import { fieldsOf, hostGit } from "../git.ts";
import { some } from "../repository.ts";
import type { Progress } from "./progress.ts";

const LIST = ".worktreeinclude";
const MAX_LIST_BYTES = 256 * 1024;

/** Copies the files that git ignores and `.worktreeinclude` lists. It overwrites nothing. */
export async function copyIncluded(
  from: string,
  to: string,
  settings: Settings,
  progress: Progress,
): Promise<string[]> {
  const list = join(from, LIST);
  if (!existsSync(list)) return [];
  progress.step(`Copying what ${LIST} lists`);
  const patterns = readList(list);
  const git = hostGit(from, progress.signal);
  const others = async (...options: string[]): Promise<string[]> =>
    fieldsOf(await git("ls-files", "-z", "--others", "--ignored", ...options));
  const [listed, ignored] = await Promise.all([
    others(`--exclude-from=${list}`),
    others("--exclude-standard", "--directory").then((paths) => new Set(paths)),
  ]);
  const isDisposable = disposable(settings);
  // `.env` is meant for the project's own, not for one inside a package.
  const isGenerated = (folder: string): boolean => isDisposable(folder) && !patterns.includes(folder);
  const wanted = listed.filter((path) => {
    const parts = path.split("/");
    const at = parts.findIndex((_, index) => ignored.has(`${parts.slice(0, index + 1).join("/")}/`));
    return !path.endsWith("/") && (at < 0 ? ignored.has(path) : !parts.slice(at, -1).some(isGenerated));
  });

  const copied: string[] = [];
  for (const path of wanted) {
    progress.signal.throwIfAborted();
    progress.print(`${path}\n`);
    if (await copy(from, to, path)) copied.push(path);
  }
  return copied.length > 0 ? [`Copied ${count(copied.length, "ignored file")}: ${some(copied)}.`] : [];
}

function readList(list: string): string {
  try {
    return readText(list, MAX_LIST_BYTES);
  } catch (error) {
    throw new Error(`${list} could not be read as UTF-8 text: ${messageOf(error)}.`);
  }
}

async function copy(from: string, to: string, path: string): Promise<boolean> {
  const [source, target] = [join(from, path), join(to, path)];
  // The new checkout may have a symlink where the old one has a folder.
  if (realLocation(dirname(target)) !== dirname(target) || lstatSync(target, { throwIfNoEntry: false })) return false;
  await mkdir(dirname(target), { recursive: true });
  if (!lstatSync(source).isSymbolicLink()) {
    await copyFile(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    return true;
  }
  const written = await readlink(source);
  const leadsTo = resolve(dirname(source), written);
  await symlink(isUnder(from, leadsTo) ? written : leadsTo, target);
  return true;
}
