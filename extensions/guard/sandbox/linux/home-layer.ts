import { lstatSync, mkdirSync, renameSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { hasEntry, namesIn } from "../../../../lib/fs/letter-case.ts";
import { isUnder, namesBelow } from "../../../../lib/fs/path.ts";
import { layersFolder } from "../caches.ts";
import { removeTrees } from "../remove.ts";

const KEEP_MS = 30 * 24 * 3_600_000;
const STALE_DEPTH = 3;
/** Beside dot files, what a tool keeps at the top of the home folder. */
const OF_TOOLS = /^(?:\.|go$|snap$|nltk_data$)/;

/** A project's private copy of the home folder. It has only what its commands wrote there, and lasts between sessions. */
export class HomeLayer {
  readonly home: string;
  /** For this session's short-lived folders, which have to be on the same disk. */
  readonly scratch = join(layersFolder(), `run-${crypto.randomUUID()}`);
  readonly #folder: string;
  /** The upper folder of each overlay that has been used, by the folder that it lies over. */
  readonly #uppers = new Map<string, string>();

  constructor(home: string, project: string) {
    this.home = home;
    this.#folder = join(layersFolder(), project);
  }

  /** The home folder, or where that cannot be overlaid as a whole, those of its tools' folders that can. */
  parts(canOverlay: (dir: string) => boolean, dir = this.home): string[] {
    if (canOverlay(dir)) return [dir];
    return namesIn(dir)
      .filter((name) => (dir !== this.home || OF_TOOLS.test(name)) && lstatSync(join(dir, name)).isDirectory())
      .flatMap((name) => this.parts(canOverlay, join(dir, name)));
  }

  upperOf(dir: string): string {
    const upper = join(this.#folder, encodeURIComponent(`~${dir.slice(this.home.length)}`));
    const isNew = !this.#uppers.has(dir);
    mkdirSync(upper, { recursive: true, mode: 0o700 });
    if (isNew) {
      utimesSync(this.#folder, new Date(), new Date());
      this.#dropStale(upper, dir, STALE_DEPTH);
    }
    this.#uppers.set(dir, upper);
    return upper;
  }

  /** The outermost entry that commands have made on the way to `path`, unless that is only a folder above it. */
  #written(path: string): { stored: string; isWhole: boolean } | undefined {
    const [dir, upper] = this.#uppers.entries().find(([each]) => isUnder(each, path)) ?? [];
    if (!dir || !upper) return undefined;
    const names = namesBelow(dir, path);
    let stored = upper;
    for (const [index, name] of names.entries()) {
      stored = join(stored, name);
      if (!hasEntry(stored)) return undefined;
      if (index === names.length - 1 || !lstatSync(stored).isDirectory())
        return { stored, isWhole: index === names.length - 1 };
    }
    return undefined;
  }

  copyOf(path: string): string | undefined {
    const found = this.#written(path);
    if (!found?.isWhole) return undefined;
    const stats = lstatSync(found.stored);
    return stats.isFile() || (stats.isDirectory() && !hasEntry(path)) ? found.stored : undefined;
  }

  /** A file that only seemed to be saved would be lost without a word, so anything but a tool's own files is dropped. */
  discard(unwanted: string[]): string[] {
    const top = this.#uppers.get(this.home);
    const visible = top ? namesIn(top).filter((name) => !OF_TOOLS.test(name)) : [];
    const touched = top && new Set(namesIn(top));
    return [...visible.map((name) => join(this.home, name)), ...unwanted].filter((path) => {
      if (touched && !touched.has(path.slice(this.home.length + 1).split("/", 1)[0] ?? "")) return false;
      const found = this.#written(path);
      if (!found) return false;
      const isEmpty = lstatSync(found.stored).isDirectory() && hasEntry(path) && namesIn(found.stored).length === 0;
      this.#drop(found.stored);
      return !isEmpty;
    });
  }

  /** The layers of projects that have not been used for a month, and what killed sessions left. */
  static abandoned(): string[] {
    const folders = namesIn(layersFolder()).map((name) => join(layersFolder(), name));
    return folders.filter(
      (path) => Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > KEEP_MS,
    );
  }

  /** A copy or a deletion must not hide for good what the person has changed since. */
  #dropStale(upper: string, dir: string, depth: number): void {
    for (const name of namesIn(upper)) {
      if (!hasEntry(join(dir, name))) continue;
      const [ours, theirs] = [lstatSync(join(upper, name)), lstatSync(join(dir, name))];
      if (ours.isDirectory()) {
        if (depth > 1) this.#dropStale(join(upper, name), join(dir, name), depth - 1);
      } else if (!ours.isFile() || theirs.ctimeMs > ours.ctimeMs) rmSync(join(upper, name), { force: true });
    }
  }

  #drop(stored: string): void {
    const aside = join(this.scratch, crypto.randomUUID());
    mkdirSync(this.scratch, { recursive: true, mode: 0o700 });
    renameSync(stored, aside);
    void removeTrees([aside]);
  }
}
