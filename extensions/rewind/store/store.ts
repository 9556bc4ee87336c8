import { mkdirSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { PRIVATE_FOLDER } from "../../../lib/fs/folder.ts";
import { readJsonFile, writeJsonFile } from "../../../lib/fs/json-file.ts";
import { Contents } from "./contents.ts";
import { Records, type Rewind, type Step } from "./records.ts";

export interface Limits {
  bytes: number;
  days: number;
}

interface Usage {
  /** Counted by the last clean-up, plus what each Pi has added since. */
  bytes: number;
  prunedAt: number;
}

/** The checkpoints of every project. It is one folder, so that one limit bounds them all and none is forgotten. */
export class CheckpointStore {
  readonly dir: string;
  readonly treesDir: string;
  readonly steps: Records<Step>;
  readonly rewinds: Records<Rewind>;
  readonly #git: string | undefined;

  /** `git` is a program that the agent cannot have replaced. */
  constructor(dir: string, git: string | undefined) {
    this.dir = dir;
    this.treesDir = join(dir, "trees");
    this.steps = new Records(join(dir, "steps"));
    this.rewinds = new Records(join(dir, "rewinds"));
    this.#git = git;
  }

  get usage(): Usage {
    return (readJsonFile(join(this.dir, "usage.json")) as Usage | undefined) ?? { bytes: 0, prunedAt: Date.now() };
  }

  set usage(usage: Usage) {
    writeJsonFile(join(this.dir, "usage.json"), usage);
  }

  get freeDiskBytes(): number {
    mkdirSync(this.dir, PRIVATE_FOLDER);
    const { bavail, bsize, blocks } = statfsSync(this.dir);
    return blocks > 0 ? bavail * bsize : Number.POSITIVE_INFINITY;
  }

  addUsage(bytes: number): void {
    const { usage } = this;
    this.usage = { ...usage, bytes: usage.bytes + bytes };
  }

  async withContents<Result>(work: (contents: Contents) => Promise<Result>): Promise<Result> {
    const contents = new Contents(this.dir, this.#git);
    try {
      return await work(contents);
    } finally {
      contents.close();
    }
  }
}

/** What a file takes on disk. */
export function inBlocks(bytes: number): number {
  return Math.ceil(bytes / 4096) * 4096;
}
