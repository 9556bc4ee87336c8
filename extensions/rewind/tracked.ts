import { join } from "node:path";
import { toBytes, toText } from "../../lib/fs/byte-path.ts";
import type { Offers } from "../../lib/hub/offers.ts";
import { ancestorsOf, childOf, parentOf } from "./tree/path.ts";
import type { Tree } from "./tree/tree.ts";

const PATHS_PER_CALL = 500;

/** The files that git tracks although they lie where a scan does not look, such as a committed `node_modules`. */
export class TrackedInGaps {
  readonly paths: string[] = [];
  readonly #offers: Offers;
  readonly #asked = new Set<string>();

  constructor(offers: Offers) {
    this.#offers = offers;
  }

  /** Asks git about the gaps that are new. Returns whether it found any. */
  async update({ root, gaps, versions, checkouts }: Tree): Promise<boolean> {
    const unasked = [...gaps].filter((path) => {
      const { gap } = versions.get(path) ?? {};
      return (gap === "generated" || gap === "ignored") && !this.#asked.has(path) && !gaps.has(parentOf(path));
    });
    const known = this.paths.length;
    for (const path of unasked) this.#asked.add(path);
    for (const [checkout, paths] of Map.groupBy(unasked, (path) => ancestorsOf(path).find((up) => checkouts.has(up)))) {
      if (checkout === undefined) continue;
      const { readGit } = await import("../../lib/git/run.ts");
      const specs = paths.map((path) => `:(literal)${toText(path.slice(checkout ? checkout.length + 1 : 0))}`);
      for (let at = 0; at < specs.length; at += PATHS_PER_CALL) {
        const args = ["-c", "core.fsmonitor=false", "ls-files", "-z", "--", ...specs.slice(at, at + PATHS_PER_CALL)];
        // If git cannot tell, the folder stays a gap, of which the person is told like any other.
        const listed = await readGit(this.#offers, join(root, toText(checkout)), args).catch(() => "");
        for (const name of listed.split("\0")) if (name) this.paths.push(childOf(checkout, toBytes(name)));
      }
    }
    return this.paths.length > known;
  }
}
