import { type BigIntStats, statSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join, posix } from "node:path";
import type { TreeWatcher } from "../../lib/changes/watcher.ts";

const MAX_PATHS = 1000;
const POLL_MS = 500;

interface Shown {
  stamp: string;
  /** The folder whose watch would report a change. None does for a path through a symlink. */
  folder: string | undefined;
  /** At the last look. A watch that is newer than that may have missed a change. */
  wasWatched: boolean;
}

/**
 * Follows the paths that a page has asked for and the tree's watcher does not see, such as those in an ignored folder.
 * They are polled, since a build removes and remakes its folder, and a watch would go with it.
 */
export class ShownPaths {
  readonly #dir: string;
  readonly #watcher: TreeWatcher;
  /** The least recently asked for comes first. */
  readonly #paths = new Map<string, Shown>();

  constructor(dir: string, watcher: TreeWatcher) {
    this.#dir = dir;
    this.#watcher = watcher;
  }

  /** Call it before reading, so that no change falls in between. `location` is where `path` really is. */
  add(path: string, location: string): void {
    const found = statNow(location);
    const parent = posix.dirname(path).replace(/^\.$/, "");
    const folder = location !== join(this.#dir, path) ? undefined : found?.isDirectory() ? path : parent;
    // An earlier stamp stays, because another tab may still show that state.
    const shown = this.#paths.get(path) ?? { stamp: stampOf(found), folder, wasWatched: this.#isWatched(folder) };
    shown.folder = folder;
    this.#paths.delete(path);
    this.#paths.set(path, shown);
    const [oldest = ""] = this.#paths.keys();
    if (this.#paths.size > MAX_PATHS) this.#paths.delete(oldest);
  }

  /** Returns the function that stops listening. */
  listen(listener: (paths: string[]) => void): () => void {
    for (const shown of this.#paths.values()) shown.wasWatched = false;
    let isStopped = false;
    const poll = async (): Promise<void> => {
      const changed = await this.#changed();
      if (isStopped) return;
      if (changed.length > 0) listener(changed);
      timer.refresh();
    };
    const timer = setTimeout(poll, POLL_MS).unref();
    return () => {
      isStopped = true;
      clearTimeout(timer);
    };
  }

  #isWatched(folder: string | undefined): boolean {
    return folder !== undefined && this.#watcher.isWatching(folder);
  }

  async #changed(): Promise<string[]> {
    const changed: string[] = [];
    for (const [path, shown] of [...this.#paths]) {
      const { wasWatched } = shown;
      shown.wasWatched = this.#isWatched(shown.folder);
      if (wasWatched && shown.wasWatched) continue;
      const stamp = stampOf(await stat(join(this.#dir, path), { bigint: true }).catch(() => undefined));
      if (stamp !== shown.stamp) changed.push(path);
      shown.stamp = stamp;
    }
    return changed;
  }
}

function statNow(location: string): BigIntStats | undefined {
  try {
    return statSync(location, { bigint: true });
  } catch {
    return undefined;
  }
}

function stampOf(found: BigIntStats | undefined): string {
  return found ? `${found.ino} ${found.size} ${found.mtimeNs} ${found.ctimeNs}` : "absent";
}
