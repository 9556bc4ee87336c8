import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { isUnder } from "../../../../lib/fs/path.ts";
import { identityOf, isAlive } from "../../../../lib/runtime/process.ts";

const KEEP_MS = 24 * 3_600_000;
/** A disk's clock is coarser than ours. */
const MARGIN_MS = 20;

interface Approval {
  paths: string[];
  /** The Pi that is making the change. */
  process: string | undefined;
  from: number;
  until?: number;
}

/** Which protected places a Pi is changing with the person's yes. All Pis share it, so that none undoes another's change. */
export class ApprovedChanges {
  readonly #folder: string;
  /** This Pi's own, which count even if the disk is full. */
  readonly #own = new Set<Approval>();

  constructor(agentDir: string) {
    this.#folder = join(agentDir, "belay", "approved");
  }

  /** Returns what to call when the change has been made. */
  begin(paths: string[]): () => void {
    if (paths.length === 0) return () => {};
    const file = join(this.#folder, crypto.randomUUID());
    const approval: Approval = { paths, process: identityOf(process.pid), from: Date.now() };
    this.#own.add(approval);
    this.#save(file, approval);
    return () => {
      approval.until ??= Date.now();
      this.#save(file, approval);
    };
  }

  /** Whether a change that `path` had at that time was approved. */
  covers(path: string, at: number): boolean {
    return [...this.#own, ...this.#read()].some(
      ({ paths, process, from, until }) =>
        paths.some((each) => isUnder(each, path)) &&
        at >= from - MARGIN_MS &&
        (until === undefined ? isAlive(process ?? "") : at <= until + 1),
    );
  }

  #save(file: string, approval: Approval): void {
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileAtomic.sync(file, JSON.stringify(approval), { mode: 0o600, fsync: false });
      for (const path of this.#files())
        if (Date.now() - statSync(path).mtimeMs > KEEP_MS) rmSync(path, { force: true });
    } catch {
      // Another Pi then asks about the change.
    }
  }

  #read(): Approval[] {
    return this.#files().flatMap((file) => {
      try {
        return JSON.parse(readFileSync(file, "utf8")) as Approval;
      } catch {
        // It is being written.
        return [];
      }
    });
  }

  #files(): string[] {
    return existsSync(this.#folder) ? readdirSync(this.#folder).map((name) => join(this.#folder, name)) : [];
  }
}
