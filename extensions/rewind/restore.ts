import {
  chmodSync,
  closeSync,
  constants,
  fchmodSync,
  lchownSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { onDisk } from "../../lib/fs/byte-path.ts";
import { inFolder } from "../../lib/fs/in-folder.ts";
import { messageOf } from "../../lib/text/format.ts";
import { Pace } from "./pace.ts";
import { identityOf } from "./renames.ts";
import type { Contents } from "./store/contents.ts";
import { statIn } from "./tree/disk.ts";
import { Ignores } from "./tree/ignores.ts";
import { ancestorsOf, nameOf, parentOf } from "./tree/path.ts";
import type { Tree } from "./tree/tree.ts";
import { type Change, hasSameContent, hasStamp, isSame, type Version } from "./tree/version.ts";

const CHANGED = "it changed again after the preview";
const REASONS: Readonly<Record<string, string>> = {
  EACCES: "no permission",
  EPERM: "no permission",
  EROFS: "the disk is read-only",
  ENOSPC: "the disk is full",
  ENOTEMPTY: "a folder with other files is in its place",
  ENOTDIR: "a file is in the place of its folder",
};

type Path = string | Buffer;

/**
 * Makes changes on disk, each in one rename. It can be run again after a kill: what is done already is left alone, and
 * so is whatever the tree, which has just been scanned, does not have as expected.
 */
export class Restore {
  /** Why, by path. */
  readonly failures = new Map<string, string>();
  readonly #tree: Tree;
  readonly #contents: Contents;
  /** The same in every run of one rewind, so that a later run removes what a killed one left. */
  readonly #draft: string;

  constructor(tree: Tree, contents: Contents, rewind: string) {
    this.#tree = tree;
    this.#contents = contents;
    this.#draft = `.belay-rewind-${rewind.slice(-12)}`;
  }

  async run(changes: Change[]): Promise<void> {
    const { root, versions } = this.#tree;
    const pace = new Pace();
    mkdirSync(root, { recursive: true });
    for (const path of versions.keys().filter((each) => nameOf(each) === this.#draft)) this.#at(path, unlinkSync);
    // What is renamed is never deleted, not even if the rename fails.
    const sources = new Set(changes.map(({ from }) => from));
    const due = changes
      .filter(({ path, after }) => !sources.has(path) && !isSame(versions.get(path), after))
      .sort((one, other) => (one.path < other.path ? -1 : 1));
    const each = async (list: Change[], work: (change: Change, now: Version | undefined) => unknown): Promise<void> => {
      for (const change of list.filter(({ path }) => !this.failures.has(path))) {
        if (pace.isDue) await pace.rest();
        try {
          await work(change, versions.get(change.path));
        } catch (error) {
          this.failures.set(change.path, REASONS[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error));
        }
      }
    };

    await each(due, ({ path, before, after }, now) => {
      // A folder is made before its mode is set, and what was in its place is removed before that.
      const isHalfDone = now
        ? now.kind === "folder" && after?.kind === "folder"
        : before && after && isOtherKind(before, after);
      if (!isSame(now, before) && !isHalfDone) throw new Error(CHANGED);
      // One that is closed has to be opened before anything in it can be reached.
      if (now?.kind === "folder" && (now.mode & 0o500) !== 0o500) this.#chmod(path, now.mode | 0o700);
    });
    await each(due, ({ path, from, after }) => from && after && this.#rename(from, path, after));
    await each(due.toReversed(), ({ path, after }, now) => {
      if (now && (!after || isOtherKind(now, after))) this.#remove(path, now, after === undefined);
    });
    await each(due, async ({ path, after, from }, now) => {
      if (after && !from) await this.#put(path, now && !isOtherKind(now, after) ? now : undefined, after);
    });
    await each(due.toReversed(), ({ path, after }) => after?.kind === "folder" && this.#chmod(path, after.mode));
    // With a new time, an old build would pass for that of today's sources.
    const ignores = new Ignores(root);
    await each(due, ({ path, after, from }) => {
      if (after?.kind !== "file" || from || !ignores.hasFile(path)) return;
      inFolder(root, parentOf(path), (held) => lutimesSync(onDisk(held, nameOf(path)), new Date(), after.mtime / 1000));
    });
  }

  #rename(from: string, path: string, version: Version): void {
    const now = this.#tree.versions.get(from);
    if (!now || identityOf(now) !== identityOf(version)) throw new Error(CHANGED);
    this.#makeFolder(parentOf(path));
    if (statIn(this.#tree.root, path)) throw new Error(CHANGED);
    this.#at(from, (source) => this.#at(path, (target) => renameSync(source, target)));
  }

  #remove(path: string, now: Version, mayStay: boolean): void {
    if (now.kind !== "folder") {
      this.#assertUntouched(path, now);
      this.#at(path, unlinkSync);
      return;
    }
    try {
      this.#at(path, (target) => rmdirSync(target));
    } catch (error) {
      // It holds what the person added or kept, or what has no checkpoint.
      if (!mayStay || (error as NodeJS.ErrnoException).code !== "ENOTEMPTY") throw error;
    }
  }

  async #put(path: string, now: Version | undefined, version: Version): Promise<void> {
    if (version.kind === "folder") return this.#makeFolder(path);
    if (now && version.kind === "file" && hasSameContent(now, version)) return this.#chmod(path, version.mode);
    const { kind, content = "", mode } = version;
    const bytes = kind === "link" ? Buffer.from(content, "latin1") : await this.#contents.read(content);
    if (!bytes) throw new Error("its checkpoint is missing or damaged");
    this.#makeFolder(parentOf(path));
    this.#at(path, (target, folder) => {
      const draft = onDisk(folder, this.#draft);
      try {
        if (kind === "link") symlinkSync(bytes, draft);
        else writeNew(draft, bytes, mode);
        giveToOwner(draft, now ? target : `${folder}/.`);
        this.#assertUntouched(path, now);
        renameSync(draft, target);
      } finally {
        rmSync(draft, { force: true });
      }
    });
  }

  #makeFolder(path: string): void {
    if (statIn(this.#tree.root, path)?.isDirectory()) return;
    for (const folder of [path, ...ancestorsOf(path)].reverse()) {
      const stats = statIn(this.#tree.root, folder);
      if (stats && !stats.isDirectory()) throw new Error(REASONS.ENOTDIR);
      if (stats) continue;
      this.#at(folder, (target, parent) => {
        mkdirSync(target);
        giveToOwner(target, `${parent}/.`);
      });
    }
  }

  #chmod(path: string, mode: number): void {
    inFolder(this.#tree.root, parentOf(path), (folder) => chmodHere(onDisk(folder, nameOf(path)), mode));
  }

  #assertUntouched(path: string, now: Version | undefined): void {
    const stats = statIn(this.#tree.root, path);
    // Removing one name of a file changes the ctime that its other names show.
    const isUntouched = now ? stats && hasStamp({ ...now, ctime: stats.ctimeMs }, stats) : !stats?.isFile();
    if (!isUntouched) throw new Error(CHANGED);
  }

  /** Runs `work` on an entry of a folder, which is writable for that long. */
  #at(path: string, work: (target: Path, folder: string) => void): void {
    inFolder(this.#tree.root, parentOf(path), (folder) => {
      const { mode } = statSync(folder);
      const isReadOnly = (mode & 0o200) === 0;
      if (isReadOnly) chmodSync(folder, mode | 0o200);
      try {
        work(onDisk(folder, nameOf(path)), folder);
      } finally {
        if (isReadOnly) chmodSync(folder, mode);
      }
    });
  }
}

/** A rename puts a file in the place of a link, but neither in the place of a folder. */
function isOtherKind(one: Version, other: Version): boolean {
  return (one.kind === "folder") !== (other.kind === "folder");
}

function writeNew(path: Path, bytes: Buffer, mode: number): void {
  const descriptor = openSync(path, "wx", 0o600);
  try {
    writeFileSync(descriptor, bytes);
    fchmodSync(descriptor, mode);
  } finally {
    closeSync(descriptor);
  }
}

/** Changes the mode of what is at `path`, never of what a symlink there leads to. */
function chmodHere(path: Path, mode: number): void {
  // Linux's O_PATH, which opens a file that may not be read.
  const flags = process.platform === "linux" ? 0o10000000 : constants.O_RDONLY;
  const descriptor = openSync(path, flags | constants.O_NOFOLLOW);
  try {
    if (process.platform === "linux") chmodSync(`/proc/self/fd/${descriptor}`, mode);
    else fchmodSync(descriptor, mode);
  } finally {
    closeSync(descriptor);
  }
}

/** Root, as in a container, must not take the person's files from them. */
function giveToOwner(path: Path, like: Path): void {
  const { uid, gid } = lstatSync(like);
  if (process.getuid?.() === 0 && uid !== 0) lchownSync(path, uid, gid);
}
