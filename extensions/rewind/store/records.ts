import { rmSync } from "node:fs";
import { join } from "node:path";
import { entriesIn } from "../../../lib/fs/folder.ts";
import { readJsonFile, writeJsonFile } from "../../../lib/fs/json-file.ts";
import type { HeadMove } from "../commits.ts";
import type { Change } from "../tree/version.ts";

const MAX_BYTES = 2 ** 29;
const NAME = /^(\d+)_(\d+)_([\w-]+)_\w+\.json$/;

/** What a record's name tells. */
export interface RecordName {
  id: string;
  from: number;
  to: number;
  key: string;
}

/** What changed while calls of one reply ran. Its key is that reply's. */
export interface Step {
  root: string;
  changes: Change[];
  moves: HeadMove[];
  /** The paths that the calls spelled out. */
  named: string[];
  /** What they wrote outside the workspace, as absolute paths. */
  outside: string[];
}

/** The paths of each step, by its id. */
export type StepPaths = Record<string, string[]>;

/** One use of /rewind. Its key is the conversation. */
export interface Rewind {
  root: string;
  changes: Change[];
  takesBack: StepPaths;
  putsBack: StepPaths;
  /** What the person chose not to take back. */
  keeps: StepPaths;
  /** What it goes back over, such as `the turn "Fix the test"`. */
  about: string;
  /** The files followed `/tree` or `/fork`, which may lead forward too. */
  isNavigation?: boolean;
  /** The entry at which the conversation was, if that went back too. */
  leaf?: string;
  /** The rewind that this one undoes. */
  undoes?: string;
  /** False until every file has been tried. */
  isDone: boolean;
}

/** A folder of JSON files, each replaced atomically and named by its times and its key. */
export class Records<Data> {
  readonly #dir: string;

  constructor(dir: string) {
    this.#dir = dir;
  }

  /** Oldest first. */
  list(): RecordName[] {
    const names = entriesIn(this.#dir).flatMap((name) => {
      const [, from, to, key] = NAME.exec(name) ?? [];
      return key ? { id: name.slice(0, -".json".length), from: Number(from), to: Number(to), key } : [];
    });
    return names.sort((one, other) => one.to - other.to || one.id.localeCompare(other.id));
  }

  add({ from, to, key }: Omit<RecordName, "id">, data: Data): string {
    // The clock's digits keep the order of two records that end in one millisecond.
    const id = [Math.floor(from), Math.floor(to), asKey(key), process.hrtime.bigint()].join("_");
    this.write(id, data);
    return id;
  }

  /** Nothing once it has expired. */
  read(id: string): Data | undefined {
    return readJsonFile(this.fileOf(id), MAX_BYTES) as Data | undefined;
  }

  write(id: string, data: Data): void {
    writeJsonFile(this.fileOf(id), data);
  }

  remove(id: string): void {
    rmSync(this.fileOf(id), { force: true });
  }

  fileOf(id: string): string {
    return join(this.#dir, `${id}.json`);
  }
}

/** What may stand in a file's name. */
export function asKey(text: string): string {
  return text.replace(/[^a-z\d-]/gi, "-").slice(0, 80);
}
