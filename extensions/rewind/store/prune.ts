import { rmSync } from "node:fs";
import { join } from "node:path";
import { tryLstat } from "../../../lib/fs/disk-view.ts";
import { entriesIn } from "../../../lib/fs/folder.ts";
import { DAY_MS } from "../../../lib/runtime/time.ts";
import { Pace } from "../pace.ts";
import { blobOf, type Change, type Version } from "../tree/version.ts";
import { ALGORITHMS, type Algorithm, algorithmOf, type Contents } from "./contents.ts";
import { PackIndex } from "./object-folder.ts";
import type { Records } from "./records.ts";
import { type CheckpointStore, inBlocks, type Limits } from "./store.ts";
import { TreeFiles } from "./tree-files.ts";

/** Another Pi may have stored a file and not yet recorded it. */
const IN_FLIGHT_MS = 10 * 60_000;

/** Something that needs contents: a step, a rewind or a tree. */
interface Holder {
  at: number;
  bytes: number;
  isInUse: boolean;
  versions(): Promise<(Version | undefined)[]>;
  remove(): void;
}

/** A file of the store that holds one object. */
interface Kept {
  file: string;
  /** Nothing while a repository shares it. */
  bytes: number;
  at: number;
}

export interface Pruning {
  limits: Limits;
  /** What was recorded since then stays, whatever its size. */
  since: number;
  /** Ids that are about to be recorded. */
  pending: Iterable<string>;
  /** Git directories that may have repacked what the store links to. */
  repositories: string[];
}

/** Drops what is too old, then the oldest until a quarter of the limit is free, and the contents that only those needed. */
export async function prune(store: CheckpointStore, contents: Contents, pruning: Pruning): Promise<void> {
  const { limits, since, pending, repositories } = pruning;
  const pace = new Pace();
  const trees = TreeFiles.list(store.treesDir);
  const recent = Date.now() - (trees.filter(({ isInUse }) => isInUse).length > 1 ? IN_FLIGHT_MS : 0);
  const kept = await listKept(contents, pace);
  const holders = [
    ...trees.map((files) => treeHolder(files, pace)),
    ...[store.steps, store.rewinds].flatMap((records) => recordHolders(records, since)),
  ].sort((one, other) => Number(other.isInUse) - Number(one.isInUse) || other.at - one.at);

  /** The size of each. */
  const needed = new Map([...pending].map((id) => [id, 0]));
  const bytesOf = (id: string): number => kept.get(id)?.reduce((sum, { bytes }) => sum + bytes, 0) ?? 0;
  let bytes = needed.keys().reduce((sum, id) => sum + bytesOf(id), 0);
  let isFull = false;
  for (const holder of holders) {
    if (pace.isDue) await pace.rest();
    const isOver = !holder.isInUse && (isFull || holder.at < Date.now() - limits.days * DAY_MS);
    const added = new Map<string, number>();
    for (const version of isOver ? [] : await holder.versions()) {
      const id = blobOf(version);
      if (id && !needed.has(id)) added.set(id, version?.size ?? 0);
    }
    const cost = added.keys().reduce((sum, id) => sum + bytesOf(id), inBlocks(holder.bytes));
    isFull ||= !holder.isInUse && bytes + cost > limits.bytes * 0.75;
    if (isOver || (isFull && !holder.isInUse)) holder.remove();
    else {
      bytes += cost;
      for (const [id, size] of added) needed.set(id, size);
    }
  }

  for (const [id, files] of kept) {
    if (pace.isDue) await pace.rest();
    for (const { file, at, bytes: own } of needed.has(id) ? [] : files) {
      // By its time now, since another Pi may just have found a use for it.
      if (Math.max(at, tryLstat(file)?.ctimeMs ?? 0) <= recent) rmSync(file, { force: true });
      else bytes += own;
    }
  }
  const packed = [...needed].filter(([id]) => !kept.has(id));
  for (const algorithm of ALGORITHMS) bytes += await prunePacks(contents, algorithm, packed, repositories, pace);
  store.usage = { bytes, prunedAt: Date.now() };
}

function treeHolder(files: TreeFiles, pace: Pace): Holder {
  return {
    at: files.usedAt,
    bytes: files.bytes,
    isInUse: files.isInUse,
    versions: async () => [...((await files.read(pace))?.tree.versions.values() ?? [])],
    remove: () => files.remove(),
  };
}

function recordHolders(records: Records<{ changes: Change[] }>, since: number): Holder[] {
  return records.list().map(({ id, to }) => ({
    at: to,
    bytes: tryLstat(records.fileOf(id))?.size ?? 0,
    isInUse: to >= since,
    versions: async () => records.read(id)?.changes.flatMap(({ before, after }) => [before, after]) ?? [],
    remove: () => records.remove(id),
  }));
}

async function listKept(contents: Contents, pace: Pace): Promise<Map<string, Kept[]>> {
  const kept = new Map<string, Kept[]>();
  for (const dir of [contents.copiesDir, ...ALGORITHMS.map((algorithm) => contents.linksDir(algorithm))]) {
    for (const start of entriesIn(dir).filter((name) => name.length === 2)) {
      if (pace.isDue) await pace.rest();
      for (const rest of entriesIn(join(dir, start))) {
        const file = join(dir, start, rest);
        const { nlink = 1, size = 0, ctimeMs: at = 0 } = tryLstat(file) ?? {};
        kept.set(start + rest, [
          ...(kept.get(start + rest) ?? []),
          { file, at, bytes: nlink > 1 ? 0 : inBlocks(size) },
        ]);
      }
    }
  }
  return kept;
}

/** A pack that its repository has dropped takes room. It goes once what is needed of it is elsewhere. Returns the bytes left. */
async function prunePacks(
  contents: Contents,
  algorithm: Algorithm,
  needed: [id: string, size: number][],
  repositories: string[],
  pace: Pace,
): Promise<number> {
  const dir = contents.linksDir(algorithm);
  const packs = entriesIn(join(dir, "pack")).flatMap((name) => {
    const stats = name.endsWith(".pack") ? tryLstat(join(dir, "pack", name)) : undefined;
    return stats ? { stats, index: new PackIndex(dir, `pack/${name.slice(0, -".pack".length)}`) } : [];
  });
  const shared = packs.filter(({ stats }) => stats.nlink > 1);
  const dropped = packs
    .filter(({ stats }) => stats.nlink === 1)
    .sort((one, other) => other.stats.ctimeMs - one.stats.ctimeMs);
  let left = needed.filter(([id]) => algorithmOf(id) === algorithm);
  let bytes = 0;
  for (const { stats, index } of dropped) {
    const only = new Map<string, number>();
    for (const [id, size] of left) {
      if (pace.isDue) await pace.rest();
      const key = Buffer.from(id, "hex");
      if (!index.has(key) || shared.some((pack) => pack.index.has(key))) continue;
      if (!repositories.some((repository) => contents.link(id, repository))) only.set(id, size);
    }
    left = left.filter(([id]) => !only.has(id));
    const copied = only.values().reduce((sum, size) => sum + inBlocks(size), 0);
    const isSpare = copied < stats.size && (await copyOut(contents, only.keys()));
    for (const ending of isSpare ? [".idx", ".pack"] : []) rmSync(join(dir, index.name + ending), { force: true });
    bytes += isSpare ? copied : stats.size;
  }
  return bytes;
}

async function copyOut(contents: Contents, ids: Iterable<string>): Promise<boolean> {
  for (const id of ids) {
    const bytes = await contents.read(id);
    if (!bytes) return false;
    contents.copy(id, bytes);
  }
  return true;
}
