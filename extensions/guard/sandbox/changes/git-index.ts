import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { join, relative } from "node:path";
import { tryLstat } from "../../../../lib/fs/disk-view.ts";
import { isUnder } from "../../../../lib/fs/path.ts";
import type { Places } from "../../rules/places.ts";
import type { Suspect } from "./vet.ts";

/** An older lock was left behind. */
const MAX_LOCK_MS = 30_000;

/**
 * Git's index from the moment when no command can write it any more. A file that it has come to list since then was put
 * there by the person's own git, in a checkout, a merge or a rebase.
 */
export class SealedIndex {
  readonly #git: string;
  readonly #top: string;
  readonly #dir: string;
  /** The blob that each dot file had then. A command may have staged that one. */
  readonly #blobs: Map<string, string>;
  /** Those that the person has since changed, and so may change back. */
  readonly #hasMoved = new Set<string>();

  static of({ workspace, git }: Places, program: string): SealedIndex | undefined {
    try {
      return git && new SealedIndex(program, workspace, git.dir);
    } catch {
      // Without it such a change is asked about.
      return undefined;
    }
  }

  private constructor(git: string, top: string, dir: string) {
    this.#git = git;
    this.#top = top;
    this.#dir = dir;
    this.#blobs = this.#list();
  }

  /** Git writes the files first, and the index when it is done. */
  get isBeingWritten(): boolean {
    return Date.now() - (tryLstat(join(this.#dir, "index.lock"))?.mtimeMs ?? 0) < MAX_LOCK_MS;
  }

  vouchesFor({ path, after }: Suspect): boolean {
    if (after?.bytes === undefined || after.hasOtherNames || !isUnder(this.#top, path)) return false;
    const name = relative(this.#top, path);
    const blob = this.#list().get(name);
    if (!blob || (blob === this.#blobs.get(name) && !this.#hasMoved.has(name))) return false;
    const bytes = Buffer.from(after.bytes, "base64");
    const hash = createHash(blob.length === 40 ? "sha1" : "sha256")
      .update(`blob ${bytes.length}\0`)
      .update(bytes);
    if (hash.digest("hex") !== blob) return false;
    this.#hasMoved.add(name);
    return true;
  }

  #list(): Map<string, string> {
    const args = ["-c", "core.fsmonitor=false", "ls-files", "--stage", "-z", "--", ":(glob)**/.*", ":(glob)**/.*/**"];
    const listing = execFileSync(this.#git, args, {
      cwd: this.#top,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 2 ** 28,
    });
    return new Map([...listing.matchAll(/\d+ (\w+) 0\t([^\0]*)\0/g)].map(([, blob = "", name = ""]) => [name, blob]));
  }
}
