import { join } from "node:path";
import { toText } from "../../lib/fs/byte-path.ts";
import { findCheckout } from "../../lib/git/checkout.ts";
import type { Pace } from "./pace.ts";
import { blobId, type Contents } from "./store/contents.ts";
import { type CheckpointStore, inBlocks, type Limits } from "./store/store.ts";
import { MAX_FILE_BYTES } from "./tree/coverage.ts";
import { readIn } from "./tree/disk.ts";
import { ancestorsOf, nameOf, parentOf } from "./tree/path.ts";
import type { Sighting } from "./tree/scan.ts";
import type { Tree } from "./tree/tree.ts";
import { blobOf, hasSameContent, type Version } from "./tree/version.ts";

const MAX_FORCED_BYTES = 2 ** 30;
/** Once there is no room, a file is read only in case git has it. This much may be read in vain. */
const MAX_BYTES_IN_VAIN = 2 ** 28;

export interface CaptureOptions {
  limits: Limits;
  /** What was recorded since then is not dropped to make room. */
  since: number;
  /** Files to keep whatever their size, because a rewind is about to replace them. */
  forced?: ReadonlySet<string>;
  onProgress?(done: number, total: number): void;
}

/** Puts the bytes of one scan's files into the store. */
export class Capture {
  readonly #tree: Tree;
  readonly #store: CheckpointStore;
  readonly #contents: Contents;
  readonly #options: CaptureOptions;
  readonly #repositories = new Map<string, string | undefined>();
  readonly #stored: string[] = [];
  /** What this scan may still copy. It is a share of the limit, so that one large folder cannot push out all else. */
  #room: number;
  #free: number;
  /** Not yet in the store's count. */
  #added = 0;
  #readInVain = 0;
  #hasPruned = false;

  constructor(tree: Tree, store: CheckpointStore, contents: Contents, options: CaptureOptions) {
    this.#tree = tree;
    this.#store = store;
    this.#contents = contents;
    this.#options = options;
    this.#room = Math.min(options.limits.bytes, store.freeDiskBytes) / 4;
    this.#free = options.limits.bytes - store.usage.bytes;
  }

  /** Gives each file its `content`, or else its `gap`. The smallest come first, as the likeliest to be someone's work. */
  async run(sightings: Sighting[], pace: Pace): Promise<void> {
    const { forced, onProgress } = this.#options;
    const checkouts = new Set(this.#tree.checkouts);
    for (const { path, version } of sightings) if (version && nameOf(path) === ".git") checkouts.add(parentOf(path));
    const files = sightings
      .flatMap(({ path, version }) => (version?.kind === "file" ? { path, version } : []))
      .filter(({ path, version }) => !version.gap || forced?.has(path))
      .sort((one, other) => one.version.size - other.version.size);
    try {
      for (const [done, { path, version }] of files.entries()) {
        if (pace.isDue) {
          onProgress?.(done, files.length);
          await pace.rest();
        }
        const checkout = ancestorsOf(path).find((folder) => checkouts.has(folder));
        Object.assign(version, await this.#keep(path, version, this.#repositoryOf(checkout)));
      }
    } finally {
      if (this.#added > 0) this.#store.addUsage(this.#added);
    }
  }

  async #keep(path: string, version: Version, repository: string | undefined): Promise<Partial<Version>> {
    const { root, algorithm, versions } = this.#tree;
    const isForced = this.#options.forced?.has(path) === true;
    const mayFit = isForced || inBlocks(version.size) <= this.#room;
    if (!mayFit && (!repository || this.#readInVain > MAX_BYTES_IN_VAIN)) return { gap: "no room" };
    const known = versions.get(path);
    const bytes = readIn(root, path, isForced ? MAX_FORCED_BYTES : MAX_FILE_BYTES);
    if (!bytes && blobOf(known) && known && hasSameContent(known, version)) return { content: known.content };
    if (!bytes) return { gap: version.gap ?? "unreadable", isRacy: true };
    const content = blobId(algorithm, bytes);
    const kept = { content, size: bytes.length, gap: undefined };
    if (content === blobOf(known)) return kept;
    if (!this.#contents.has(content, bytes.length, repository)) {
      const cost = inBlocks(bytes.length);
      if (cost > this.#free && mayFit) await this.#makeRoom();
      if (!isForced && cost > Math.min(this.#room, this.#free)) {
        this.#readInVain += cost;
        return { gap: "no room" };
      }
      this.#contents.copy(content, bytes);
      this.#room -= cost;
      this.#free -= cost;
      this.#added += cost;
    }
    this.#stored.push(content);
    return kept;
  }

  async #makeRoom(): Promise<void> {
    if (this.#hasPruned) return;
    this.#hasPruned = true;
    const { limits, since } = this.#options;
    const { prune } = await import("./store/prune.ts");
    const repositories = [...this.#repositories.values()].filter((each) => each !== undefined);
    await prune(this.#store, this.#contents, { limits, since, pending: this.#stored, repositories });
    this.#added = 0;
    this.#free = limits.bytes - this.#store.usage.bytes;
  }

  #repositoryOf(checkout: string | undefined): string | undefined {
    if (checkout === undefined) return undefined;
    if (!this.#repositories.has(checkout)) this.#repositories.set(checkout, gitDirOf(this.#tree.root, checkout));
    return this.#repositories.get(checkout);
  }
}

/** Where a checkout of the tree keeps its objects. */
export function gitDirOf(root: string, checkout: string): string | undefined {
  try {
    return findCheckout(join(root, toText(checkout)))?.git?.common;
  } catch {
    return undefined;
  }
}
