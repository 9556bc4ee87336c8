import { diffFile } from "../../../lib/changes/file-diff.ts";
import type { Highlighter } from "../../../lib/changes/highlighter.ts";
import type { GitReader } from "../../../lib/changes/reader.ts";
import type { FileDiff } from "../../../lib/changes/view.ts";
import { TreeWatcher } from "../../../lib/changes/watcher.ts";
import { Problem } from "../../../lib/input/problem.ts";
import { serial } from "../../../lib/runtime/serial.ts";
import { sanitizeLine } from "../../../lib/text/format.ts";
import { type Base, forkPoint } from "./base.ts";
import { changesSince, type Listing, versionOf } from "./changes.ts";
import { EncryptedPaths } from "./encrypted.ts";
import { incomingAmong } from "./incoming.ts";
import type { ChangedFile, VersionedDiff } from "./view.ts";

/** The size of the cache of diffs. It holds older versions too, since a comment may be written on one. */
const MAX_CACHED_LINES = 200_000;

/** One checkout against its base, as it is now. */
export class Comparison {
  readonly dir: string;
  readonly branch: string | undefined;
  readonly encrypted: EncryptedPaths;
  readonly #git: GitReader;
  readonly #highlighter: Highlighter;
  readonly #watcher: TreeWatcher;
  readonly #inTurn = serial();
  /** Least recently used first. */
  readonly #diffs = new Map<string, VersionedDiff & { lines: number }>();
  #base: Base;
  #listing: Promise<Listing> | undefined;
  #unwatch: (() => void) | undefined;

  constructor(git: GitReader, highlighter: Highlighter, branch: string | undefined, base: Base) {
    this.dir = git.dir;
    this.branch = branch;
    this.encrypted = new EncryptedPaths(git.dir);
    this.#git = git;
    this.#highlighter = highlighter;
    this.#watcher = new TreeWatcher(git);
    this.#base = base;
  }

  get base(): Base {
    return this.#base;
  }

  rebase(base: Base): void {
    this.#base = base;
    this.#listing = undefined;
  }

  /** Calls `onChange` after each change in the checkout. Passing nothing stops watching. */
  watch(onChange: (() => void) | undefined): void {
    if (Boolean(onChange) === Boolean(this.#unwatch)) return;
    this.#unwatch?.();
    this.#listing = undefined;
    this.#unwatch =
      onChange &&
      this.#watcher.listen(() => {
        this.#listing = undefined;
        onChange();
      });
  }

  list(): Promise<Listing> {
    if (this.#listing) return this.#listing;
    const listing = this.#read();
    const forget = (): void => {
      if (this.#listing === listing) this.#listing = undefined;
    };
    // The listing is cached only while a watcher would invalidate it.
    listing.then(() => this.#unwatch || forget(), forget);
    this.#listing = listing;
    return listing;
  }

  /** Any other path is refused, which is what keeps a reviewer to this diff. */
  async find(path: string): Promise<[ChangedFile, Listing]> {
    const listing = await this.list();
    const file = listing.files.find((each) => each.path === path);
    if (!file) throw new Problem(404, `${sanitizeLine(path, 200)} is not part of this diff.`, "absent");
    return [file, listing];
  }

  /** The file's diff as it is now or, with `wanted`, as it was when it had that version. */
  diff(file: ChangedFile, listing: Listing, wanted?: string): Promise<VersionedDiff> {
    return this.#inTurn(async () => {
      const version = versionOf(this.dir, file, listing.commit);
      const key = `${wanted ?? version} ${file.path}`;
      let found = this.#diffs.get(key);
      if (!found && wanted && wanted !== version) {
        throw new Problem(409, "The file has changed since you picked these lines. Pick them again; your text stays.");
      }
      found ??= await this.#make(file, listing, version);
      this.#diffs.delete(key);
      this.#diffs.set(key, found);
      let lines = 0;
      for (const [old, each] of [...this.#diffs].reverse()) {
        lines += each.lines;
        if (lines > MAX_CACHED_LINES) this.#diffs.delete(old);
      }
      return { version: found.version, diff: found.diff };
    });
  }

  async #make(file: ChangedFile, listing: Listing, version: string): Promise<VersionedDiff & { lines: number }> {
    const { path, from, kind, added, removed } = file;
    const base = listing.commit;
    const against = base && kind !== "untracked" ? { base } : "new";
    const isOnlyMoved = kind === "renamed" && added === 0 && removed === 0;
    const read = (textconv: boolean): Promise<FileDiff> =>
      diffFile(this.#git, this.#highlighter, { path, from, against, whole: true, textconv });
    // Only such a file is withheld from reviewers whatever its driver prints.
    const isEncrypted = (await this.encrypted.among([path, from ?? path], listing)).size > 0;
    const plain = isEncrypted && !isOnlyMoved ? await read(true).catch(() => undefined) : undefined;
    // git-crypt's driver prints nothing for a very short file, which must not pass for an unchanged one.
    const isReadable = plain?.kind === "text" && plain.hunks.length > 0;
    const diff = isOnlyMoved
      ? { kind: "text" as const, hunks: [], added, removed }
      : isReadable
        ? plain
        : await read(false);
    const size = diff.kind === "text" ? diff.hunks.flat().reduce((sum, { html }) => sum + 1 + html.length / 200, 0) : 0;
    return { version, diff, lines: size + 20 };
  }

  async #read(): Promise<Listing> {
    const [{ status, failure }, commit] = await Promise.all([
      this.#watcher.snapshot(),
      forkPoint(this.dir, this.#base),
    ]);
    if (!status) throw new Problem(409, failure ?? "This checkout is gone.");
    // A link that was shared for one branch must not show another.
    if (status.branch !== this.branch) {
      throw new Problem(
        409,
        `This checkout has left ${this.branch ?? "its detached HEAD"}, which this review is of.`,
        "left",
      );
    }
    const changes = await changesSince(this.#git, commit, status);
    const incoming = this.#base.isGiven ? new Set() : await incomingAmong(this.#git, commit, changes.files);
    return { ...changes, files: changes.files.filter((file) => !incoming.has(file)), incoming: incoming.size, commit };
  }
}
