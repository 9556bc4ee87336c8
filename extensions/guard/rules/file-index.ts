import { type Dirent, lstatSync, readdirSync } from "node:fs";

/** Installed packages and git's own store are large, and hold nothing that is looked for. */
const SKIPPED = new Set(["node_modules", "site-packages", ".git"]);
/** A disk may give two changes within this time one timestamp. */
const TIMESTAMP_MS = 20;

/** Whether an entry is wanted. `below` is its path from where the search began. */
export type Matcher = (entry: Dirent, below: string) => boolean;

interface Listing {
  /** Absent where the folder may have changed without that showing. */
  stamp: string | undefined;
  /** The `generation` in which the stamp was last compared. */
  checked: number;
  entries: Dirent[];
  folders: string[];
  matches: Map<string, string[]>;
}

/** Searches trees again and again, and reads only the folders that have changed since the last time. */
export class FileIndex {
  readonly #listings = new Map<string, Listing>();
  readonly #results = new Map<string, string[]>();
  #generation = 0;

  /** The next search looks at the disk. Until then, searches answer from memory. */
  invalidate(): void {
    this.#generation++;
    this.#results.clear();
  }

  /** `name` stands for `matches`: the same name must always come with the same test. */
  find(root: string, name: string, matches: Matcher): string[] {
    const key = `${root}\0${name}`;
    const known = this.#results.get(key);
    if (known) return known;
    const found: string[] = [];
    const base = root === "/" ? "" : root;
    const pending = [base];
    for (let dir = pending.pop(); dir !== undefined; dir = pending.pop()) {
      const listing = this.#list(dir || "/");
      if (!listing) continue;
      const prefix = `${dir}/`.slice(base.length + 1);
      const names =
        listing.matches.get(key) ??
        listing.entries.filter((entry) => matches(entry, prefix + entry.name)).map((entry) => entry.name);
      listing.matches.set(key, names);
      for (const each of names) found.push(`${dir}/${each}`);
      for (const each of listing.folders) pending.push(`${dir}/${each}`);
    }
    this.#results.set(key, found);
    return found;
  }

  #list(dir: string): Listing | undefined {
    const known = this.#listings.get(dir);
    if (known?.checked === this.#generation) return known;
    try {
      // Unlike the time of modification, a program cannot set this one.
      const { ino, ctimeMs } = lstatSync(dir);
      const stamp = `${ino} ${ctimeMs}`;
      if (known?.stamp === stamp) return Object.assign(known, { checked: this.#generation });
      const isSettled = Date.now() - ctimeMs > TIMESTAMP_MS;
      const entries = readdirSync(dir, { withFileTypes: true });
      const folders = entries.filter((entry) => entry.isDirectory() && !SKIPPED.has(entry.name));
      const listing: Listing = {
        stamp: isSettled ? stamp : undefined,
        checked: this.#generation,
        entries,
        folders: folders.map(({ name }) => name),
        matches: new Map(),
      };
      this.#listings.set(dir, listing);
      return listing;
    } catch {
      // It has gone, or is closed to this account.
      this.#listings.delete(dir);
      return undefined;
    }
  }
}
