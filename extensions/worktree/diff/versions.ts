import { createHash, createHmac } from "node:crypto";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { type Content, workingContent } from "../../../lib/changes/content.ts";

/** A larger file is known by its times, since reading it after every edit would take too long. */
export const MAX_CONTENT_BYTES = 32 * 1024 * 1024;
/** A second write this soon after the first may leave the times as they are. Some disks keep them to two seconds. */
const RACY_MS = 2000;

/** Names what a file is and what it is compared with. Reviewers get it, so it is keyed: a secret must not be guessed from it. */
export function versionOf(key: string, parts: (string | undefined)[]): string {
  return createHmac("sha256", key).update(JSON.stringify(parts)).digest("base64url").slice(0, 16);
}

export function digestOf(content: Content | undefined): string {
  return content?.bytes ? `${content.mode} ${createHash("sha256").update(content.bytes).digest("hex")}` : "none";
}

/** The digests of a checkout's files. A file is read again only when its times have changed. */
export class Digests {
  readonly #dir: string;
  readonly #known = new Map<string, { stamp: string; digest: string }>();

  constructor(dir: string) {
    this.#dir = dir;
  }

  async of(path: string): Promise<string> {
    const found = this.#stamp(path);
    if (!found) return digestOf(undefined);
    const { stamp, isRacy } = found;
    const known = this.#known.get(path);
    if (known?.stamp === stamp) return known.digest;
    const content = await workingContent(this.#dir, path, MAX_CONTENT_BYTES).catch(() => undefined);
    const digest = content?.bytes ? digestOf(content) : stamp;
    if (!isRacy) this.#known.set(path, { stamp, digest });
    return digest;
  }

  #stamp(path: string): { stamp: string; isRacy: boolean } | undefined {
    try {
      const { size, mtimeNs, ctimeNs, ctimeMs, ino, mode } = lstatSync(join(this.#dir, path), { bigint: true });
      return { stamp: [size, mtimeNs, ctimeNs, ino, mode].join(), isRacy: Date.now() - Number(ctimeMs) < RACY_MS };
    } catch {
      // It was deleted.
      return undefined;
    }
  }
}
