import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import picomatch from "picomatch";
import type { Settings } from "../../../lib/config/settings.ts";
import { onDisk, toBytes } from "../../../lib/fs/byte-path.ts";
import { joinPresent } from "../../../lib/text/format.ts";
import { disposable } from "../cleanup/ignored.ts";
import { some } from "../repository.ts";
import { filesOf, type Item, listItems, pathOf } from "./files.ts";

/** How much is kept of a worktree's disposable files. */
const MAX_FILES = 10_000;
const MAX_BYTES = 100 * 1024 * 1024;

/** Only tools write these. In any other disposable folder, such as `dist`, a person may have put a file. */
const isToolsOwn = picomatch(
  [
    "{node_modules,.venv,.tox,.next,.turbo,.gradle}",
    "{__pycache__,.pytest_cache,.mypy_cache,.ruff_cache,.DS_Store}",
    "*.{pyc,egg-info,tsbuildinfo}",
  ],
  { dot: true },
);

export interface Survey {
  /** All that is not disposable. */
  work: Item[];
  /** The disposable files that are kept, and the names in `worktree.disposable` that they are at or under. */
  output: Item[];
  outputRoots: string[];
  /** Installed packages and caches, which are not kept. */
  reinstallable: string[];
  /** The disposable files and folders that there is no room for. */
  tooMuch: string[];
}

/** Sorts what is at and below `roots` by whether it goes to the trash. `ignored` are the roots of what git ignores. */
export async function survey(dir: string, roots: string[], ignored: string[], settings: Settings): Promise<Survey> {
  const isDisposable = disposable(settings);
  const inIgnored = new Set(ignored.map(toBytes));
  const found: Item[] = [];
  const work = await listItems(dir, roots.map(toBytes), (item) => {
    if (!inIgnored.has(item.raw) && !inIgnored.has(dirname(item.raw))) return true;
    if (item.stats.isDirectory()) inIgnored.add(item.raw);
    if (!isDisposable(basename(pathOf(item)))) return true;
    found.push(item);
    return false;
  });

  const reinstallable: string[] = [];
  const tooMuch: string[] = [];
  let seen = 0;
  const starts = found.map(({ raw }) => raw);
  const candidates = await listItems(dir, starts, (item) => {
    const name = basename(pathOf(item));
    // Cargo and others mark a folder as a cache with this file.
    const isCache = item.stats.isDirectory() && existsSync(onDisk(dir, `${item.raw}/CACHEDIR.TAG`));
    const left = isToolsOwn(name) || isCache ? reinstallable : ++seen > MAX_FILES ? tooMuch : undefined;
    left?.push(pathOf(item));
    return !left;
  });
  // What a person wrote is small and near the top, so the deep and then the large give way.
  let bytes = 0;
  const output = filesOf(candidates)
    .sort((one, other) => one.stats.size - other.stats.size)
    .filter((item) => {
      bytes += item.stats.size;
      if (bytes > MAX_BYTES) tooMuch.push(pathOf(item));
      return bytes <= MAX_BYTES;
    });
  const holding = new Set(output.flatMap(({ raw }) => ancestorsOf(raw)));
  const outputRoots = found.filter(({ raw }) => holding.has(raw)).map(pathOf);
  return { work, output, outputRoots, reinstallable, tooMuch };
}

/** What cannot be brought back, if anything. */
export function notKept({ reinstallable, tooMuch }: Survey): string {
  return joinPresent(" ", [
    tooMuch.length > 0 && `Not kept, for lack of room: ${some(tooMuch)}.`,
    reinstallable.length > 0 && `Not kept, since tools make it again: ${some(reinstallable)}.`,
  ]);
}

/** With the path itself. */
function ancestorsOf(path: string): string[] {
  return path.split("/").map((_, at, names) => names.slice(0, at + 1).join("/"));
}
