import type { Store } from "../../../lib/store/store.ts";
import type { FileVersion } from "./view.ts";

/** The withheld files that the owner has let the reviewers of one review see, each in one version. */
export class ReleasedFiles {
  readonly #store: Store;
  readonly #review: string;

  constructor(store: Store, review: string) {
    this.#store = store;
    this.#review = review;
  }

  has({ path, version }: FileVersion): boolean {
    const sql = "SELECT 1 FROM diff_released WHERE review = ? AND path = ? AND version = ?";
    return this.#store.get(sql, this.#review, path, version) !== undefined;
  }

  add({ path, version }: FileVersion): void {
    this.#store.run("INSERT OR REPLACE INTO diff_released VALUES (?, ?, ?)", this.#review, path, version);
  }
}
