import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../../lib/config/settings.ts";
import { readText } from "../../../lib/fs/text-file.ts";
import { messageOf } from "../../../lib/text/format.ts";
import { disposable } from "../cleanup/ignored.ts";
import { fieldsOf, hostGit } from "../git.ts";
import { copiedNote, copyIgnored } from "./copy.ts";
import type { Progress } from "./progress.ts";

export const LIST = ".worktreeinclude";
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

  return copiedNote(await copyIgnored(from, to, wanted, progress));
}

function readList(list: string): string {
  try {
    return readText(list, MAX_LIST_BYTES);
  } catch (error) {
    throw new Error(`${list} could not be read as UTF-8 text: ${messageOf(error)}.`);
  }
}
