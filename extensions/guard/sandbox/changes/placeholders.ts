import { mkdirSync, readdirSync } from "node:fs";
import { rmdir } from "node:fs/promises";
import { join } from "node:path";
import type { Places } from "../../rules/places.ts";

/**
 * Only what exists can be locked. While commands run, an empty `.pi` stands where there is none, so that what appears in
 * it can only be the person's. A file cannot be held that way: git would commit it, and refuse to merge over it.
 */
export class Placeholders {
  readonly #made = new Set<string>();

  get paths(): string[] {
    return [...this.#made];
  }

  /** `unlocked` is what the next command may write. */
  make({ workspace, cwd, writable }: Places, unlocked: string[]): void {
    for (const dir of writable.length > 0 ? new Set([workspace, cwd]) : []) {
      const path = join(dir, ".pi");
      try {
        // Programs that start a project want an empty folder.
        if (unlocked.includes(path) || readdirSync(dir).every((name) => name === ".git")) continue;
        mkdirSync(path);
        this.#made.add(path);
      } catch {
        // It exists, or this account cannot write there.
      }
    }
  }

  /** One that has been filled stays. Removing a mount point takes the kernel a while. */
  async remove(): Promise<void> {
    await Promise.allSettled([...this.#made].map((path) => rmdir(path)));
    this.#made.clear();
  }
}
