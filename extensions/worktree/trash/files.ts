import { constants, lstatSync, readdirSync, type Stats } from "node:fs";
import { chmod, copyFile, link, mkdir, readlink, rm, symlink, utimes } from "node:fs/promises";
import { setImmediate as breathe } from "node:timers/promises";
import { onDisk, toText } from "../../../lib/fs/byte-path.ts";

const AT_ONCE = 64;
const LISTED_WITHOUT_PAUSE = 2000;

/** A file, folder or symlink below some top folder. */
export interface Item {
  /** One character for each byte, since a name need not be UTF-8. */
  raw: string;
  stats: Stats;
}

export function pathOf({ raw }: Pick<Item, "raw">): string {
  return toText(raw);
}

/** All that is at and below `roots`, shallow things first. No symlink is followed, and what `takes` refuses is not entered. */
export async function listItems(
  top: string,
  roots = [""],
  takes: (item: Item) => boolean = () => true,
): Promise<Item[]> {
  const items: Item[] = [];
  const queue = [...roots];
  for (const [at, raw] of queue.entries()) {
    if (at % LISTED_WITHOUT_PAUSE === 0) await breathe();
    const stats = lstatSync(onDisk(top, raw), { throwIfNoEntry: false });
    // A socket or a FIFO holds nothing.
    if (!stats || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink()) || !takes({ raw, stats }))
      continue;
    items.push({ raw, stats });
    if (!stats.isDirectory()) continue;
    for (const name of readdirSync(onDisk(top, raw), "latin1")) queue.push(raw ? `${raw}/${name}` : name);
  }
  return items;
}

export function filesOf(items: Item[]): Item[] {
  return items.filter(({ stats }) => !stats.isDirectory());
}

export function bytesOf(items: Item[]): number {
  return filesOf(items).reduce((sum, { stats }) => sum + stats.size, 0);
}

/** Copies with modes and times, and overwrites nothing. One side is about to be deleted, so a hard link serves as a copy. */
export async function copyItems(from: string, to: string, items: Item[]): Promise<void> {
  const folders = items.filter(({ stats }) => stats.isDirectory());
  const files = filesOf(items);
  const parents = files.map(({ raw }) => raw.replace(/\/?[^/]*$/, ""));
  for (const raw of new Set([...folders.map((each) => each.raw), ...parents])) {
    await mkdir(onDisk(to, raw), { recursive: true });
  }
  for (let at = 0; at < files.length; at += AT_ONCE) {
    const results = await Promise.allSettled(files.slice(at, at + AT_ONCE).map((file) => copy(from, to, file)));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }
  for (const { raw, stats } of folders.toReversed()) await chmod(onDisk(to, raw), stats.mode);
}

async function copy(from: string, to: string, { raw, stats }: Item): Promise<void> {
  const [source, target] = [onDisk(from, raw), onDisk(to, raw)];
  if (stats.isSymbolicLink()) return symlink(await readlink(source, "buffer"), target);
  // A file that has another name could still be changed through that.
  if (stats.nlink === 1 && (await succeeds(link(source, target)))) return;
  await copyFile(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  await utimes(target, stats.atime, stats.mtime);
}

/** Also with read-only folders in it, such as Go's module cache. */
export async function deleteFolder(dir: string): Promise<void> {
  const remove = (): Promise<void> => rm(dir, { recursive: true, force: true });
  if (await succeeds(remove())) return;
  const folders = (await listItems(dir)).filter(({ stats }) => stats.isDirectory());
  for (const { raw } of folders) await succeeds(chmod(onDisk(dir, raw), 0o700));
  await remove();
}

function succeeds(work: Promise<void>): Promise<boolean> {
  return work.then(
    () => true,
    () => false,
  );
}
