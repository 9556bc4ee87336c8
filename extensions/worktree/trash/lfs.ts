import { constants, existsSync, lstatSync } from "node:fs";
import { copyFile, link, mkdir, rename } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { realLocation } from "../../../lib/fs/path.ts";
import { baseDirOf, pipeGit } from "../finish/run.ts";
import { MAX_POINTER_BYTES } from "../make/lfs.ts";
import type { Repository } from "../repository.ts";
import { filesOf, listItems } from "./files.ts";

/** As many blobs as fit the output of one git. */
const READ_AT_ONCE = 10_000;
/** Absent where the work held no Git LFS object. */
const FOLDER = "lfs";

/** Saves the Git LFS objects that the packs in `folder` point to. Once no ref leads to them, `git lfs prune` deletes them. */
export async function saveLfsObjects(repository: Repository, folder: string): Promise<void> {
  const store = await storeOf(repository);
  if (!existsSync(store)) return;
  for (const id of await pointersIn(repository, folder)) {
    const path = join(id.slice(0, 2), id.slice(2, 4), id);
    const source = join(store, path);
    // One that was never downloaded is on the server. The agent can write here, so no symlink is followed.
    if (realLocation(source) === source && lstatSync(source, { throwIfNoEntry: false })?.isFile())
      await linkOrCopy(source, join(folder, FOLDER, path));
  }
}

/** Gives the repository those of the saved objects that it lacks. */
export async function restoreLfsObjects(repository: Repository, folder: string): Promise<void> {
  const store = await storeOf(repository);
  for (const { raw } of filesOf(await listItems(join(folder, FOLDER)))) {
    const target = join(store, raw);
    if (realLocation(target) !== target) throw new Error(`a symlink is in the way of ${target}.`);
    if (!existsSync(target)) await linkOrCopy(join(folder, FOLDER, raw), target);
  }
}

async function storeOf({ git, common }: Repository): Promise<string> {
  const storage = (await git("config", "--default=", "--get", "lfs.storage")) || "lfs";
  return realLocation(resolve(common, storage, "objects"));
}

/** Goes by content, since a file's attributes may have been different in each commit. */
async function pointersIn(repository: Repository, folder: string): Promise<Set<string>> {
  const environment = { GIT_OBJECT_DIRECTORY: folder, GIT_ALTERNATE_OBJECT_DIRECTORIES: "" };
  const catFile = (options: string[], ids: string[]): Promise<string[]> =>
    pipeGit(baseDirOf(repository), ["cat-file", ...options], ids, environment);
  const small = (await catFile(["--batch-all-objects", "--batch-check"], [])).flatMap((line) => {
    const [id = "", type, size] = line.split(" ");
    return type === "blob" && Number(size) < MAX_POINTER_BYTES ? id : [];
  });
  const found = new Set<string>();
  for (let at = 0; at < small.length; at += READ_AT_ONCE) {
    for (const line of await catFile(["--batch"], small.slice(at, at + READ_AT_ONCE))) {
      const id = /^oid sha256:([\da-f]{64})\r?$/.exec(line)?.[1];
      if (id) found.add(id);
    }
  }
  return found;
}

/** Git LFS never changes an object, so a hard link serves. A copy is renamed into place, so that half of one never counts. */
async function linkOrCopy(source: string, target: string): Promise<void> {
  await mkdir(dirname(target), { recursive: true });
  await link(source, target).catch(async () => {
    const partial = join(dirname(target), `tmp_${crypto.randomUUID()}`);
    await copyFile(source, partial, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    await rename(partial, target);
  });
}
