import { MIB } from "../../lib/documents/limits.ts";

export const USER_AGENT = "Mozilla/5.0 (compatible; pi-belay)";

/** Counts bytes after decompression, and hangs up at the limit. */
export async function readBody(body: AsyncIterable<Uint8Array> | null, limit: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > limit) throw tooLarge(limit);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function tooLarge(limit: number): Error {
  return new Error(`the answer is larger than ${limit / MIB} MiB`);
}

/** `fetch` says only "fetch failed", and keeps the reason inside. */
export function rootCause(error: unknown): unknown {
  if (error instanceof AggregateError) return rootCause(error.errors[0]);
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}
