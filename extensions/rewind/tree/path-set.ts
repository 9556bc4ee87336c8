import { ancestorsOf } from "./path.ts";

/** Some paths of a tree, and the ways down to them. */
export class PathSet {
  readonly #paths = new Set<string>();
  readonly #ways = new Map<string, Set<string>>();

  constructor(paths: Iterable<string> = []) {
    for (const path of paths) this.add(path);
  }

  add(path: string): void {
    this.#paths.add(path);
    let child = path;
    for (const folder of ancestorsOf(path)) {
      this.#ways.set(folder, (this.#ways.get(folder) ?? new Set<string>()).add(child));
      child = folder;
    }
  }

  has(path: string): boolean {
    return this.#paths.has(path);
  }

  /** The children of `folder` that are in the set, or hold a path that is. */
  below(folder: string): ReadonlySet<string> | undefined {
    return this.#ways.get(folder);
  }
}
