import { createHash } from "node:crypto";
import {
  appendFileSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { tryLstat } from "../../../lib/fs/disk-view.ts";
import { entriesIn, PRIVATE_FOLDER } from "../../../lib/fs/folder.ts";
import { readJsonFile, writeJsonFile } from "../../../lib/fs/json-file.ts";
import { identityOf, isAlive } from "../../../lib/runtime/process.ts";
import type { Pace } from "../pace.ts";
import { Tree, type Update } from "../tree/tree.ts";
import type { Window } from "../window.ts";
import type { Algorithm } from "./contents.ts";

const MAX_WINDOWS_BYTES = 2 ** 26;

/**
 * A tree on disk: a line for each scan that found something, and the windows whose changes it may still lack. Each Pi
 * has its own, so that after a kill it still says how things were before the call. Its folder's name has its owner.
 */
export class TreeFiles {
  #dir: string;

  private constructor(dir: string) {
    this.#dir = dir;
  }

  /** Newest first. */
  static list(dir: string, root?: string): TreeFiles[] {
    const names = entriesIn(dir).filter((name) => !root || name.startsWith(hashOf(root)));
    return names.map((name) => new TreeFiles(join(dir, name))).sort((one, other) => other.usedAt - one.usedAt);
  }

  /** `like` spares reading every file again. */
  static create(dir: string, root: string, algorithm: Algorithm, like?: TreeFiles): TreeFiles {
    const files = new TreeFiles(join(dir, nameFor(hashOf(root), identityOf(process.pid))));
    mkdirSync(files.#dir, PRIVATE_FOLDER);
    if (like?.exists) copyFileSync(like.#log, files.#log, constants.COPYFILE_FICLONE);
    else files.rewrite(new Tree(root, algorithm));
    return files;
  }

  get exists(): boolean {
    return existsSync(this.#log);
  }

  get usedAt(): number {
    return tryLstat(this.#dir)?.mtimeMs ?? 0;
  }

  get bytes(): number {
    return tryLstat(this.#log)?.size ?? 0;
  }

  get isInUse(): boolean {
    const owner = basename(this.#dir).split(".")[2];
    return Boolean(owner) && isAlive(decodeURIComponent(owner ?? ""));
  }

  /** One that is still open ends when its Pi was last known to run. */
  get windows(): Window[] {
    const windows = (readJsonFile(this.#windows, MAX_WINDOWS_BYTES) ?? []) as Window[];
    const lastAlive = tryLstat(this.#windows)?.mtimeMs;
    return windows.map((window) => (window.to === undefined ? { ...window, to: lastAlive, wasKilled: true } : window));
  }

  set windows(windows: Window[]) {
    if (windows.length > 0) writeJsonFile(this.#windows, windows);
    else rmSync(this.#windows, { force: true });
  }

  get #log(): string {
    return join(this.#dir, "tree.jsonl");
  }

  get #windows(): string {
    return join(this.#dir, "windows.json");
  }

  /** False if another Pi was quicker. */
  claim(): boolean {
    return this.#passTo(identityOf(process.pid));
  }

  release(): void {
    this.#passTo(undefined);
  }

  remove(): void {
    rmSync(this.#dir, { recursive: true, force: true });
  }

  showLife(): void {
    try {
      utimesSync(this.#windows, new Date(), new Date());
    } catch {
      // The person has deleted the store, which the next scan finds.
    }
  }

  /** `updates` counts the lines' paths, outdated ones too. Nothing if the file is gone or damaged. */
  async read(pace: Pace): Promise<{ tree: Tree; updates: number } | undefined> {
    if (!this.exists) return undefined;
    const [header = "", ...lines] = readFileSync(this.#log, "utf8").split("\n");
    const { root, algorithm } = parse<Pick<Tree, "root" | "algorithm">>(header) ?? {};
    if (!root || !algorithm) return undefined;
    const read = { tree: new Tree(root, algorithm), updates: 0 };
    for (const line of lines) {
      if (pace.isDue) await pace.rest();
      // A kill may have cut a line short. A scan's updates then count all or not at all.
      for (const update of parse<Update[]>(line) ?? []) {
        read.tree.apply(update);
        read.updates++;
      }
    }
    return read;
  }

  append(updates: Update[]): void {
    // A log that began here would lack its header.
    if (this.exists) appendFileSync(this.#log, `\n${JSON.stringify(updates)}`);
  }

  rewrite({ root, algorithm, versions }: Tree): void {
    const text = `${JSON.stringify({ root, algorithm })}\n${JSON.stringify([...versions])}`;
    writeFileSync(`${this.#log}.new`, text, { mode: 0o600 });
    renameSync(`${this.#log}.new`, this.#log);
  }

  #passTo(owner: string | undefined): boolean {
    const dir = join(dirname(this.#dir), nameFor(basename(this.#dir).split(".")[0] ?? "", owner));
    try {
      renameSync(this.#dir, dir);
      this.#dir = dir;
      return true;
    } catch {
      return false;
    }
  }
}

function nameFor(hash: string, owner = ""): string {
  return [hash, crypto.randomUUID(), encodeURIComponent(owner)].join(".");
}

function hashOf(root: string): string {
  return createHash("sha256").update(root).digest("hex").slice(0, 16);
}

function parse<Data>(line: string): Data | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
