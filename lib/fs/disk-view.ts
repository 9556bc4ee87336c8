import { lstatSync, type Stats } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { leadsTo } from "./path.ts";

/** One look at the disk, for resolving many paths in a few folders. It asks about each entry once, so it goes stale. */
export class DiskView {
  readonly #stats = new Map<string, Stats | undefined>();
  readonly #real = new Map<string, string | undefined>();

  /** As `lstat`, for a normalised absolute path. Nothing where that would fail. */
  stat(path: string): Stats | undefined {
    if (this.#stats.has(path)) return this.#stats.get(path);
    const parent = dirname(path);
    const stats = parent === path || this.stat(parent) ? tryLstat(path) : undefined;
    this.#stats.set(path, stats);
    return stats;
  }

  /** As `realLocation`, for a normalised absolute path. Nothing where that would throw. */
  real(path: string): string | undefined {
    if (this.#real.has(path)) return this.#real.get(path);
    const parent = dirname(path);
    const above = parent === path || !isAbsolute(path) ? undefined : this.real(parent);
    const next = above === parent ? path : above && join(above, basename(path));
    const real = next && !this.stat(next)?.isSymbolicLink() ? next : leadsTo(path)[0];
    this.#real.set(path, real);
    return real;
  }

  /** Each path as it is spelled and where it leads. */
  withTargets(paths: string[]): string[] {
    return [...new Set(paths.flatMap((path) => [path, this.real(path) ?? path]))];
  }
}

export function tryLstat(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
