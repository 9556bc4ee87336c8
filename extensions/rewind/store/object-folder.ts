import { closeSync, constants, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { tryLstat } from "../../../lib/fs/disk-view.ts";
import { entriesIn } from "../../../lib/fs/folder.ts";

/** The start of a pack's index in version 2, which 256 running counts and the sorted ids follow. */
const INDEX_HEADER = Buffer.from("ff744f6300000002", "hex");
const IDS_OFFSET = INDEX_HEADER.length + 256 * 4;
const MAX_BUCKET_BYTES = 2 ** 24;

/** Finds objects in one of git's `objects` folders, without git. It lists the packs once, so it serves one scan. */
export class ObjectFolder {
  readonly dir: string;
  #packs: PackIndex[] | undefined;

  constructor(dir: string) {
    this.dir = dir;
  }

  /** The files that hold the object, from `dir`. */
  filesOf(id: string): string[] | undefined {
    this.#packs ??= entriesIn(join(this.dir, "pack"))
      .filter((name) => name.endsWith(".idx"))
      .map((name) => new PackIndex(this.dir, `pack/${name.slice(0, -".idx".length)}`));
    const bytes = Buffer.from(id, "hex");
    const pack = this.#packs.find((each) => each.has(bytes));
    if (pack) return [`${pack.name}.pack`, `${pack.name}.idx`];
    const loose = `${id.slice(0, 2)}/${id.slice(2)}`;
    // A crash can leave an empty one.
    return tryLstat(join(this.dir, loose))?.size ? [loose] : undefined;
  }
}

export class PackIndex {
  /** Its path from the `objects` folder, with no ending. */
  readonly name: string;
  readonly #file: string;
  readonly #counts: Buffer | undefined;
  /** The ids by their first byte. An index can have hundreds of megabytes. */
  readonly #buckets = new Map<number, Buffer>();

  constructor(dir: string, name: string) {
    this.name = name;
    this.#file = join(dir, `${name}.idx`);
    const head = this.#read(0, IDS_OFFSET);
    const isKnown = head.length === IDS_OFFSET && head.subarray(0, INDEX_HEADER.length).equals(INDEX_HEADER);
    this.#counts = isKnown ? head.subarray(INDEX_HEADER.length) : undefined;
  }

  has(id: Buffer): boolean {
    const bucket = this.#bucket(id[0] ?? 0, id.length);
    for (let [low, high] = [0, Math.floor(bucket.length / id.length)]; low < high; ) {
      const middle = (low + high) >>> 1;
      const order = id.compare(bucket, middle * id.length, (middle + 1) * id.length);
      if (order === 0) return true;
      if (order < 0) high = middle;
      else low = middle + 1;
    }
    return false;
  }

  #bucket(first: number, width: number): Buffer {
    const upTo = (byte: number): number => (byte < 0 ? 0 : (this.#counts?.readUInt32BE(byte * 4) ?? 0)) * width;
    const bucket = this.#buckets.get(first) ?? this.#read(IDS_OFFSET + upTo(first - 1), upTo(first) - upTo(first - 1));
    this.#buckets.set(first, bucket);
    return bucket;
  }

  /** Empty where it cannot be read, so that the files are copied instead. */
  #read(position: number, length: number): Buffer {
    let descriptor: number | undefined;
    try {
      if (length <= 0 || length > MAX_BUCKET_BYTES) return Buffer.alloc(0);
      descriptor = openSync(this.#file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      const bytes = Buffer.alloc(length);
      return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
    } catch {
      return Buffer.alloc(0);
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }
}
