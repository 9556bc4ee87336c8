import type { Content } from "../../../lib/changes/content.ts";
import type { Highlighter } from "../../../lib/changes/highlighter.ts";
import type { FileDiff } from "../../../lib/changes/view.ts";
import { Problem } from "../../../lib/input/problem.ts";
import { serial } from "../../../lib/runtime/serial.ts";
import { sanitizeLine } from "../../../lib/text/format.ts";
import type { Listing } from "./changes.ts";
import type { EncryptedPaths } from "./encrypted.ts";
import type { ChangedFile, Side, VersionedDiff } from "./view.ts";

/** The size of the cache of diffs. It holds older versions too, since a comment may be written on one. */
const MAX_CACHED_LINES = 200_000;
const MAX_TRIES = 3;

export interface ComparisonTools {
  highlighter: Highlighter;
  /** The secret that versions are keyed with. */
  versionKey: string;
}

/** What a diff review shows: files, each with an old and a new side. */
export abstract class Comparison {
  readonly dir: string;
  readonly tools: ComparisonTools;
  abstract readonly encrypted: Pick<EncryptedPaths, "among">;
  readonly #inTurn = serial();
  /** Least recently used first. */
  readonly #diffs = new Map<string, VersionedDiff & { lines: number }>();

  constructor(dir: string, tools: ComparisonTools) {
    this.dir = dir;
    this.tools = tools;
  }

  /** The page's heading. */
  abstract get title(): string;

  /** What the old side is, to follow "against". */
  abstract get baseLabel(): string;

  /** What the model is told that these changes are. */
  abstract get description(): string;

  /** Calls `onChange` after each change. Passing nothing stops watching. */
  abstract watch(onChange: (() => void) | undefined): void;

  abstract list(): Promise<Listing>;

  /** One side of a file, as it is or would be in the working tree. */
  abstract content(file: ChangedFile, listing: Listing, side: Side, maxBytes: number): Promise<Content | undefined>;

  /** The file's version at this moment, which may be newer than the listing's. */
  abstract versionNow(file: ChangedFile, listing: Listing): Promise<string>;

  protected abstract compare(file: ChangedFile, listing: Listing): Promise<FileDiff>;

  /** Any other path is refused, which is what keeps a reviewer to this diff. */
  async find(path: string): Promise<[ChangedFile, Listing]> {
    const listing = await this.list();
    const file = listing.files.find((each) => each.path === path);
    if (!file) throw notInDiff(path);
    return [file, listing];
  }

  /** The file's diff as it is now or, with `wanted`, as it was when it had that version. */
  diff(file: ChangedFile, listing: Listing, wanted?: string): Promise<VersionedDiff> {
    return this.#inTurn(async () => {
      const version = await this.versionNow(file, listing);
      let found = this.#diffs.get(`${wanted ?? version} ${file.path}`);
      if (!found && wanted && wanted !== version) {
        throw new Problem(409, "The file has changed since you picked these lines. Pick them again; your text stays.");
      }
      if (!found) {
        const { version: read, result: diff } = await this.atOneVersion(file, listing, () =>
          this.compare(file, listing),
        );
        const lines = diff.kind === "text" ? diff.hunks.flat() : [];
        found = { version: read, diff, lines: lines.reduce((sum, { html }) => sum + 1 + html.length / 200, 20) };
      }
      const key = `${found.version} ${file.path}`;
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

  /** Runs `read` until the file has stood still for it, since a version stands for what the owner shows or reverts. */
  async atOneVersion<Result>(
    file: ChangedFile,
    listing: Listing,
    read: () => Promise<Result>,
  ): Promise<{ version: string; result: Result }> {
    let version = await this.versionNow(file, listing);
    for (let tries = 1; ; tries++) {
      const result = await read();
      const after = await this.versionNow(file, listing);
      if (after === version) return { version, result };
      // Such as a log that is being written. It is shown, under a version that the file never has.
      if (tries === MAX_TRIES) return { version: `${after}-${crypto.randomUUID().slice(0, 8)}`, result };
      version = after;
    }
  }
}

export function notInDiff(path: string): Problem {
  return new Problem(404, `${sanitizeLine(path, 200)} is not part of this diff.`, "absent");
}
