import type { FileHandle } from "node:fs/promises";
import { DocumentCache } from "../../lib/documents/cache.ts";
import { type Converted, convertDocument } from "../../lib/documents/convert.ts";
import { withFile } from "../../lib/documents/file.ts";
import { LIMITS, tooLarge } from "../../lib/documents/limits.ts";
import { cannotRead } from "../../lib/documents/source.ts";
import { serial } from "../../lib/runtime/serial.ts";
import { outsideBlock } from "../../lib/text/format.ts";
import { pageOf } from "../../lib/text/paging.ts";

export interface ReadDocArguments {
  path: string;
  start?: number;
  find?: string;
}

/** `location` is where the path leads, with no symlink left in it. */
export type ReadDoc = (input: ReadDocArguments, location: string, signal?: AbortSignal) => Promise<string>;

export function makeReadDoc(): ReadDoc {
  const cache = new DocumentCache();
  // One at a time, so that the memory limit holds for a batch of calls too, and two for one file parse it once.
  const inTurn = serial();

  async function convert(file: FileHandle, name: string, signal?: AbortSignal): Promise<Converted> {
    const { dev, ino, size, ctimeNs } = await file.stat({ bigint: true });
    if (size > LIMITS.fileBytes) throw cannotRead(name, tooLarge(Number(size), LIMITS.fileBytes));
    const key = [dev, ino, size, ctimeNs, name].join();
    const converted =
      cache.get(key) ?? (await convertDocument({ bytes: await file.readFile({ signal }), name }, signal));
    // A file in /proc changes while its size stays 0.
    if (size > 0) cache.set(key, converted);
    return converted;
  }

  return async ({ path, start, find }, location, signal) => {
    const { markdown, warning } = await inTurn(() => withFile(location, path, (file) => convert(file, path, signal)));
    const page = pageOf(markdown, { start, find }, (next) => `read_doc ${JSON.stringify({ path, start: next })}`);
    return [outsideBlock(path, page.text), warning, page.note].filter(Boolean).join("\n");
  };
}
