import { join } from "node:path";
import { MAX_DIFF_BYTES } from "../../../lib/changes/file-diff.ts";
import { withFile } from "../../../lib/documents/file.ts";
import type { Needs } from "../../../lib/hub/extension.ts";
import { Problem } from "../../../lib/input/problem.ts";
import { fileHoldsSecret, isSecretFile, knownSecrets } from "../../../lib/text/secrets.ts";
import type { Listing } from "./changes.ts";
import type { Comparison } from "./comparison.ts";
import { type NumberedLines, sideOf } from "./follow.ts";
import type { ChangedFile, DiffComment, VersionedDiff } from "./view.ts";

const BY_NAME = "such files usually hold secrets";
const BY_GUARD = "the guard keeps it from the agent";
const BY_ENCRYPTION = { filter: "git stores it encrypted", moved: "it may be an encrypted file that was moved" };
const BY_DOUBT = "git cannot tell whether it is stored encrypted";
const BY_CONTENT = "it seems to hold a secret";

type Named = Pick<ChangedFile, "path" | "from">;

/** Which of a diff's files are kept from reviewers. */
export class WithheldFiles {
  readonly #services: Needs<"offers" | "config">;
  readonly #comparison: Comparison;
  readonly #onChange: () => void;
  /** By path: whether that version of the file has a secret in it. */
  readonly #scanned = new Map<string, { version: string; hasSecret: boolean }>();
  /** By path: the version that the owner has let reviewers see. */
  readonly #released = new Map<string, string>();
  /** By comment: whether the file had a secret in it when that was written. */
  readonly #quoted = new Map<string, boolean>();

  constructor(services: Needs<"offers" | "config">, comparison: Comparison, onChange: () => void) {
    this.#services = services;
    this.#comparison = comparison;
    this.#onChange = onChange;
  }

  /** The files, each with the reason if it is withheld. A secret that was only removed is found when its diff is asked for. */
  async marked(listing: Listing | undefined): Promise<ChangedFile[]> {
    const files = listing?.files ?? [];
    const [byPath, known] = await Promise.all([this.#byPath(files, listing), this.#knownSecrets()]);
    const marked: ChangedFile[] = [];
    for (const file of files) {
      const why = byPath(file) ?? ((await this.#scan(file, known)) ? BY_CONTENT : undefined);
      marked.push(why && this.#released.get(file.path) !== file.version ? { ...file, withheld: why } : file);
    }
    return marked;
  }

  /** The diff for a reviewer. What is checked is the very text that they would get, old lines included. */
  async diffFor(file: ChangedFile, listing: Listing): Promise<VersionedDiff> {
    const found = await this.#comparison.diff(file, listing);
    // Afterwards, so that it knows of any attribute by which the diff was decrypted.
    const [byPath, known] = await Promise.all([this.#byPath([file], listing), this.#knownSecrets()]);
    if (this.#released.get(file.path) === found.version) return found;
    if (!byPath(file)) {
      if (!(["before", "after"] as const).some((side) => hasSecret(file.path, sideOf(found.diff, side), known)))
        return found;
      const wasKnown = this.#scanned.get(file.path)?.hasSecret;
      this.#scanned.set(file.path, { version: found.version, hasSecret: true });
      if (!wasKnown) this.#onChange();
    }
    throw new Problem(403, "This file may hold secrets, so it is withheld.", "withheld");
  }

  /** A comment quotes its lines as they were, so it must not show a reviewer what its file would not. */
  async withoutQuotes(
    comments: DiffComment[],
    files: ChangedFile[],
    listing: Listing | undefined,
    fileWhenPosted: (id: string) => { path: string; text(): NumberedLines },
  ): Promise<DiffComment[]> {
    const quoting = comments.flatMap(({ id, path, quote }) =>
      path === null || quote === null ? [] : { path, from: fileWhenPosted(id).path },
    );
    const [byPath, known] = await Promise.all([this.#byPath(quoting, listing), this.#knownSecrets()]);
    return comments.map((comment) => {
      const { id, path, quote } = comment;
      if (path === null || quote === null) return comment;
      const file = files.find((each) => each.path === path);
      const then = fileWhenPosted(id);
      if (!this.#quoted.has(id)) this.#quoted.set(id, hasSecret(then.path, then.text(), known));
      const isReleased = file && this.#released.get(path) === file.version && !comment.outdated;
      const isSecret = file?.withheld || byPath({ path, from: then.path }) || this.#quoted.get(id);
      return isSecret && !isReleased ? { ...comment, quote: null, lines: null } : comment;
    });
  }

  /** Lets reviewers see the file until it next changes. */
  release(path: string, version: string): void {
    this.#released.set(path, version);
    this.#onChange();
  }

  /** Tells for any of `files` why its path withholds it, if it does. */
  async #byPath(files: Named[], listing: Listing | undefined): Promise<(file: Named) => string | undefined> {
    const all = files.flatMap(({ path, from = path }) => [path, from]);
    const encrypted = await this.#comparison.encrypted.among(all, listing).catch(() => undefined);
    const isHidden = await this.#services.offers.guard?.hidden();
    return ({ path, from = path }) => {
      const paths = [...new Set([path, from])];
      if (paths.some(isSecretFile)) return BY_NAME;
      if (!encrypted) return BY_DOUBT;
      const encryption = encrypted.get(path) ?? encrypted.get(from);
      if (encryption) return BY_ENCRYPTION[encryption];
      return paths.some((each) => isHidden?.(join(this.#comparison.dir, each))) ? BY_GUARD : undefined;
    };
  }

  async #knownSecrets(): Promise<string[]> {
    return knownSecrets(await this.#services.config.settings());
  }

  async #scan({ path, version }: ChangedFile, known: string[]): Promise<boolean> {
    const last = this.#scanned.get(path);
    if (last?.version === version) return last.hasSecret;
    // A link, or a file that is gone or huge, has no content of its own to show.
    const text = await withFile(join(this.#comparison.dir, path), path, async (file) =>
      (await file.stat()).size <= MAX_DIFF_BYTES ? file.readFile("utf8") : "",
    ).catch(() => "");
    const hasSecret = !text.includes("\0") && fileHoldsSecret(path, text, known);
    this.#scanned.set(path, { version, hasSecret });
    return hasSecret;
  }
}

function hasSecret(path: string, text: NumberedLines, known: string[]): boolean {
  return fileHoldsSecret(path, text.map(([, line]) => line).join("\n"), known);
}
