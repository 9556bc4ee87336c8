import { basename, join } from "node:path";
import type { ChangeKind } from "../../../lib/changes/view.ts";
import { complaintOf, type RunOptions, runGit } from "../finish/run.ts";
import { withTempFolder } from "../finish/work.ts";
import type { Listing } from "./changes.ts";

/** git-crypt, transcrypt and git-agecrypt with any key's name, and what the guides for other tools call their filters. */
export const ENCRYPTING = /crypt|sops|strongbox|vault|secret|openssl|gpg|(?:^|[-_])age(?:$|[-_])/i;

/** `moved`: it is new while an encrypted file is gone. Git cannot see that as a rename, since it compares the encrypted text. */
export type Encryption = "filter" | "moved";

/** Which paths of a checkout git stores encrypted, by their `filter` attribute. */
export class EncryptedPaths {
  readonly #dir: string;
  /** A path stays here when its attribute goes, since its plain lines may be in a cached diff or in a quote. */
  readonly #found = new Map<string, Encryption>();
  /** Each is a commit and a path that was looked up in it. */
  readonly #checked = new Set<string>();

  constructor(dir: string) {
    this.#dir = dir;
  }

  /** Those of `paths` that are encrypted now, or were in the base of `listing`. */
  async among(paths: string[], listing: Listing | undefined): Promise<Map<string, Encryption>> {
    const pathsOf = (...kinds: ChangeKind[]): string[] =>
      (listing?.files ?? []).flatMap(({ path, kind }) => (kinds.includes(kind) ? path : []));
    const deleted = pathsOf("deleted");
    const open = [...new Set([...paths, ...deleted])].filter((path) => path && this.#found.get(path) !== "filter");
    if (open.length > 0) await this.#lookUp(open);
    if (listing?.commit && mayChangeAttributes(listing)) await this.#lookUpIn(listing.commit, open);
    if (deleted.some((path) => this.#found.get(path) === "filter")) {
      for (const path of pathsOf("added", "untracked")) if (!this.#found.has(path)) this.#found.set(path, "moved");
    }
    const wanted = new Set(paths);
    return new Map([...this.#found].filter(([path]) => wanted.has(path)));
  }

  /** Through an index of that commit, since `check-attr --source` needs git 2.40. */
  async #lookUpIn(commit: string, paths: string[]): Promise<void> {
    const open = paths.filter((path) => !this.#checked.has(`${commit} ${path}`));
    if (open.length === 0) return;
    await withTempFolder(async (folder) => {
      const variables = { GIT_INDEX_FILE: join(folder, "index") };
      await this.#git(["-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", commit], { variables });
      await this.#lookUp(open, variables);
    });
    for (const path of open) this.#checked.add(`${commit} ${path}`);
  }

  async #lookUp(paths: string[], variables?: { GIT_INDEX_FILE: string }): Promise<void> {
    const args = ["check-attr", ...(variables ? ["--cached"] : []), "--stdin", "-z", "filter"];
    const input = paths.map((path) => `./${path}\0`).join("");
    const fields = (await this.#git(args, { input, variables })).split("\0");
    for (const [at, path] of paths.entries())
      if (ENCRYPTING.test(fields[at * 3 + 2] ?? "")) this.#found.set(path, "filter");
  }

  /** Unconfined, since reading attributes runs no filter. */
  async #git(args: string[], options: RunOptions): Promise<string> {
    const result = await runGit(this.#dir, args, options);
    if (!result.ok) throw new Error(`git's attributes could not be read: ${complaintOf(result)}`);
    return result.stdout;
  }
}

function mayChangeAttributes({ files, unlisted, incoming }: Listing): boolean {
  const paths = files.flatMap(({ path, from = path }) => [path, from]);
  return unlisted + incoming > 0 || paths.some((path) => basename(path) === ".gitattributes");
}
