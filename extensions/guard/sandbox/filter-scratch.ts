import { join } from "node:path";
import { isMountable, type Scratch } from "./profile.ts";

// Git runs a file's clean filter even to read the status, and filters such as those of Git LFS and git-annex write in
// git's folder as they go.

/** Objects and refs stay read-only, so that git does not report a commit or a branch that is then discarded. */
export function scratchIn(common: string | undefined): Scratch | undefined {
  if (!common || !isMountable(common)) return undefined;
  return {
    dir: common,
    readOnly: ["objects", "refs", "reftable"].map((name) => join(common, name)).filter(isMountable),
  };
}

/** Git LFS can be told where to write, which also serves without overlays and where its storage lies elsewhere. */
export function lfsScratch(tempDir: string): { "lfs.storage": string } {
  return { "lfs.storage": join(tempDir, `lfs-${crypto.randomUUID()}`) };
}
