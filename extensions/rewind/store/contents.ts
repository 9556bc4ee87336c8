import { createHash } from "node:crypto";
import { existsSync, linkSync, lstatSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tryLstat } from "../../../lib/fs/disk-view.ts";
import { PRIVATE_FOLDER } from "../../../lib/fs/folder.ts";
import { CatFile } from "./cat-file.ts";
import { ObjectFolder } from "./object-folder.ts";

export const ALGORITHMS = ["sha1", "sha256"] as const;
export type Algorithm = (typeof ALGORITHMS)[number];

/** The id that git gives these bytes, with no filter applied. */
export function blobId(algorithm: Algorithm, bytes: Buffer): string {
  return createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

export function algorithmOf(id: string): Algorithm {
  return id.length === 40 ? "sha1" : "sha256";
}

/**
 * Files' bytes by their ids, for one piece of work. What a repository has already is kept as a hard link to git's
 * object or pack, which outlives the repository. The rest is copied.
 */
export class Contents {
  readonly #dir: string;
  /** Absent where there is no git to read its objects with. */
  readonly #git: string | undefined;
  readonly #folders = new Map<string, ObjectFolder>();
  readonly #unlinkable = new Set<string>();
  readonly #readers = new Map<Algorithm, CatFile>();

  constructor(dir: string, git: string | undefined) {
    this.#dir = dir;
    this.#git = git;
  }

  get copiesDir(): string {
    return join(this.#dir, "copies");
  }

  linksDir(algorithm: Algorithm): string {
    return join(this.#dir, `${algorithm}.git`, "objects");
  }

  /** Whether the store has these bytes, or could link to them in the git directory `repository`. */
  has(id: string, size: number, repository?: string): boolean {
    const copy = this.#copyOf(id);
    if (tryLstat(copy)?.size === size) {
      // Another Pi's clean-up spares what is recent.
      utimesSync(copy, new Date(), new Date());
      return true;
    }
    if (!this.#git) return false;
    return (repository !== undefined && this.link(id, repository)) || this.#linked(id).filesOf(id) !== undefined;
  }

  copy(id: string, bytes: Buffer): void {
    mkdirSync(dirname(this.#copyOf(id)), PRIVATE_FOLDER);
    writeFileSync(this.#copyOf(id), bytes, { mode: 0o600 });
  }

  link(id: string, repository: string): boolean {
    const source = this.#folder(join(repository, "objects"));
    const files = this.#unlinkable.has(repository) ? undefined : source.filesOf(id);
    if (!files) return false;
    const { dir } = this.#linked(id);
    try {
      for (const file of files.filter((each) => !existsSync(join(dir, each)))) {
        if (!lstatSync(join(source.dir, file)).isFile()) return false;
        this.#makeRepository(algorithmOf(id));
        mkdirSync(dirname(join(dir, file)), PRIVATE_FOLDER);
        linkSync(join(source.dir, file), join(dir, file));
      }
      return true;
    } catch {
      // It is on another disk, or another account's.
      this.#unlinkable.add(repository);
      return false;
    }
  }

  /** The very bytes that have this id, or nothing. One at a time. */
  async read(id: string): Promise<Buffer | undefined> {
    const isRight = (bytes: Buffer | undefined): boolean =>
      bytes !== undefined && blobId(algorithmOf(id), bytes) === id;
    const copied = existsSync(this.#copyOf(id)) ? readFileSync(this.#copyOf(id)) : undefined;
    if (isRight(copied)) return copied;
    const linked = await this.#readLinked(id);
    return isRight(linked) ? linked : undefined;
  }

  close(): void {
    for (const reader of this.#readers.values()) reader.close();
  }

  async #readLinked(id: string): Promise<Buffer | undefined> {
    const algorithm = algorithmOf(id);
    if (!this.#git || !existsSync(this.linksDir(algorithm))) return undefined;
    const reader = this.#readers.get(algorithm) ?? new CatFile(this.#git, dirname(this.linksDir(algorithm)));
    this.#readers.set(algorithm, reader);
    return reader.read(id).catch(() => {
      reader.close();
      this.#readers.delete(algorithm);
      return undefined;
    });
  }

  #makeRepository(algorithm: Algorithm): void {
    const dir = dirname(this.linksDir(algorithm));
    if (existsSync(join(dir, "HEAD"))) return;
    mkdirSync(join(dir, "refs"), PRIVATE_FOLDER);
    const config = `[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = ${algorithm}\n`;
    writeFileSync(join(dir, "config"), config, { mode: 0o600 });
    writeFileSync(join(dir, "HEAD"), "ref: refs/heads/none\n", { mode: 0o600 });
  }

  #copyOf(id: string): string {
    return join(this.copiesDir, id.slice(0, 2), id.slice(2));
  }

  #linked(id: string): ObjectFolder {
    return this.#folder(this.linksDir(algorithmOf(id)));
  }

  #folder(dir: string): ObjectFolder {
    const folder = this.#folders.get(dir) ?? new ObjectFolder(dir);
    this.#folders.set(dir, folder);
    return folder;
  }
}
