import { type FSWatcher, readFileSync, type Stats, statfsSync, watch } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { onDisk } from "../../../lib/fs/byte-path.ts";
import { ancestorsOf, childOf } from "./path.ts";
import { PathSet } from "./path-set.ts";

/** ext4, XFS, Btrfs, ZFS, F2FS, bcachefs, tmpfs and overlayfs. A network disk does not report what others write. */
const LOCAL_DISKS = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0xca451a4e, 0x01021994, 0x794c7630];

/**
 * Tells which paths of a large tree may have changed, so that a turn needs one full scan however many calls it makes.
 * Linux queues an event before the change returns, so none is late.
 */
export class FolderWatcher {
  readonly #root: string;
  /** The kernel drops events past its limit, and Node does not say so. */
  readonly #maxEvents = limitOf("max_queued_events") / 2;
  /** The limit is for the whole account, and an editor needs some too. */
  readonly #maxWatches = limitOf("max_user_watches") / 4;
  readonly #watches = new Map<string, { watcher: FSWatcher; ino: number }>();
  #dirty = new Set<string>();
  #events = 0;
  #hasFailed = false;

  /** Nothing where events cannot be relied on. */
  static of(root: string): FolderWatcher | undefined {
    try {
      const isReliable = process.platform === "linux" && !process.versions.bun;
      return isReliable && LOCAL_DISKS.includes(statfsSync(root).type) ? new FolderWatcher(root) : undefined;
    } catch {
      return undefined;
    }
  }

  private constructor(root: string) {
    this.#root = root;
  }

  readonly watch = (folder: string, { ino }: Stats): void => {
    if (this.#hasFailed || this.#watches.get(folder)?.ino === ino) return;
    this.#drop(folder);
    try {
      if (this.#watches.size >= this.#maxWatches) throw new Error("There are too many folders to watch.");
      const watcher = watch(onDisk(this.#root, folder), { persistent: false, encoding: "latin1" }, (_event, name) => {
        if (++this.#events < this.#maxEvents) this.#dirty.add(childOf(folder, name ?? ""));
      });
      this.#watches.set(folder, { watcher: watcher.on("error", () => this.close()), ino });
    } catch (error) {
      // Its parent reports a folder that goes, or is opened.
      if (!["ENOENT", "EACCES"].includes((error as NodeJS.ErrnoException).code ?? "")) this.close();
    }
  };

  /** What has had an event since the last call. Nothing if that is not known, and all has to be scanned. */
  async take(): Promise<PathSet | undefined> {
    // Node reads the queue between the two.
    await setImmediate();
    await setImmediate();
    const dirty = this.#dirty;
    const isComplete = this.#watches.size > 0 && this.#events < this.#maxEvents;
    this.#dirty = new Set();
    this.#events = 0;
    // A folder that was made again may have its old inode number, and one that was moved keeps its watch.
    if (!isComplete || dirty.values().some((path) => this.#watches.has(path))) {
      for (const folder of this.#watches.keys()) {
        if (!isComplete || dirty.has(folder) || ancestorsOf(folder).some((each) => dirty.has(each))) this.#drop(folder);
      }
    }
    return isComplete ? new PathSet(dirty) : undefined;
  }

  /** From now on, `take` knows nothing. */
  close(): void {
    this.#hasFailed = true;
    for (const folder of this.#watches.keys()) this.#drop(folder);
  }

  #drop(folder: string): void {
    this.#watches.get(folder)?.watcher.close();
    // Its end takes a place in the kernel's queue too.
    if (this.#watches.delete(folder)) this.#events++;
  }
}

function limitOf(name: string): number {
  return Number(readFileSync(`/proc/sys/fs/inotify/${name}`, "latin1"));
}
