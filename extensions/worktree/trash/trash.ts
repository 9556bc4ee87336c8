import { existsSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readJsonFile, writeJsonFile } from "../../../lib/fs/json-file.ts";
import type { Needs } from "../../../lib/hub/extension.ts";
import { identityOf, isAlive } from "../../../lib/runtime/process.ts";
import { DAY_MS } from "../../../lib/runtime/time.ts";
import { deleteFolder } from "./files.ts";

export const DAYS = 14;
const LIFETIME_MS = DAYS * DAY_MS;
/** Each kind has its own room, so that build output never pushes out discarded work. */
const MAX_BYTES = { worktree: 5 * 1024 ** 3, ignored: 1024 ** 3 };
const RECORD = "entry.json";
/** Names the process that is filling an entry, or taking its worktree away. */
const BUSY = "busy.json";
const EXPIRED = ".expired";

export interface EntryRecord {
  /** A whole worktree that was discarded, or the ignored files of one that was removed. */
  kind: "worktree" | "ignored";
  name: string;
  at: number;
  bytes: number;
  /** What it holds, in a line. */
  summary: string;
  dir: string;
  /** Git's own folder for the worktree. */
  admin: string;
  head?: string;
  branch?: string;
  /** The branch goes with the worktree. */
  ownsBranch: boolean;
  upstream?: string;
}

export interface Entry extends EntryRecord {
  id: string;
  folder: string;
  /** What the person types: the name, with `~2` for the second newest of that name. */
  label: string;
}

/** What has left the repository's worktrees and can be brought back. An entry counts once its record is written. */
export class Trash {
  readonly #dir: string;

  constructor({ project }: Needs<"project">) {
    this.#dir = join(project.stateDir, "trash");
  }

  /** Newest first. */
  list(): Entry[] {
    const all = entriesIn(this.#dir).filter((entry) => expiryOf(entry) > Date.now());
    return all.map((entry, at) => {
      const newer = all.slice(0, at).filter(({ name }) => name === entry.name).length;
      return newer > 0 ? { ...entry, label: `${entry.name}~${newer + 1}` } : entry;
    });
  }

  /** `fill` writes the content into the folder that it is given. The entry is busy until `settle`. */
  async add(fill: (folder: string) => Promise<EntryRecord>): Promise<Entry> {
    const id = crypto.randomUUID();
    const folder = join(this.#dir, id);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    try {
      writeFileSync(join(folder, BUSY), JSON.stringify(identityOf(process.pid)), { mode: 0o600 });
      const filled = await fill(folder);
      writeJsonFile(join(folder, RECORD), filled);
      return { ...filled, id, folder, label: filled.name };
    } catch (error) {
      await deleteFolder(folder);
      throw error;
    }
  }

  async settle({ folder }: Entry): Promise<void> {
    await deleteFolder(join(folder, BUSY));
  }

  /** Those whose Pi was killed before it settled them. */
  interrupted(): Entry[] {
    return entriesIn(this.#dir).filter(({ folder }) => existsSync(join(folder, BUSY)) && !isBusy(folder));
  }

  /** The oldest entries, which have to go if one of this kind and size is added. */
  displacedBy({ kind, bytes }: Pick<Entry, "kind" | "bytes">): Entry[] {
    let total = bytes;
    return this.list()
      .filter((entry) => entry.kind === kind)
      .filter((entry) => {
        total += entry.bytes;
        return total > MAX_BYTES[kind];
      });
  }

  /** Renamed first, so that half an entry is never taken for a whole one. */
  async delete({ folder }: Pick<Entry, "folder">): Promise<void> {
    const doomed = folder.endsWith(EXPIRED) ? folder : folder + EXPIRED;
    if (existsSync(folder)) renameSync(folder, doomed);
    await deleteFolder(doomed);
  }

  /** In every repository's trash, since nobody may come back to that repository. */
  async expire(): Promise<void> {
    const states = dirname(dirname(this.#dir));
    for (const folder of foldersIn(states).flatMap((state) => foldersIn(join(state, "trash")))) {
      const entry = entryAt(folder);
      const changed = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      const isUnfinished = existsSync(join(folder, BUSY)) && !existsSync(join(folder, RECORD));
      // A folder is empty for a moment before it is marked, and a record may be that of a newer release.
      const isOver = expiryOf(entry ?? { at: changed }) <= Date.now();
      const isAbandoned = isUnfinished && typeof readJsonFile(join(folder, BUSY)) === "string" && !isBusy(folder);
      if (isOver || isAbandoned || folder.endsWith(EXPIRED)) await this.delete({ folder });
    }
  }
}

export function expiryOf({ at }: Pick<Entry, "at">): number {
  return at + LIFETIME_MS;
}

export function isBusy(folder: string): boolean {
  const owner = readJsonFile(join(folder, BUSY));
  return typeof owner === "string" && isAlive(owner);
}

function entriesIn(dir: string): Entry[] {
  return foldersIn(dir)
    .flatMap((folder) => entryAt(folder) ?? [])
    .sort((one, other) => other.at - one.at);
}

function entryAt(folder: string): Entry | undefined {
  // Only the pack writes here, and it replaces a record whole.
  const record = readJsonFile(join(folder, RECORD)) as EntryRecord | undefined;
  if (!record || !(record.kind in MAX_BYTES) || folder.endsWith(EXPIRED)) return undefined;
  return { ...record, folder, id: basename(folder), label: record.name };
}

function foldersIn(dir: string): string[] {
  const all = existsSync(dir) ? readdirSync(dir, { withFileTypes: true }) : [];
  return all.filter((each) => each.isDirectory()).map(({ name }) => join(dir, name));
}
