import { applyPatch, structuredPatch } from "diff";
import { blobId, type Contents } from "./store/contents.ts";
import type { Tree } from "./tree/tree.ts";
import { blobOf, type Version } from "./tree/version.ts";

const MAX_BYTES = 2 ** 20;
const TIMEOUT_MS = 1000;

/** The change from `from` to `to`, made in `current`, if it touches no line near one that differs there. */
export async function merge(
  { from, to, current }: Record<"from" | "to" | "current", Version | undefined>,
  { algorithm }: Tree,
  contents: Contents,
): Promise<Version | undefined> {
  if (!from || !to || !current || ![from, to, current].every(blobOf)) return undefined;
  const mode = from.mode === to.mode ? current.mode : to.mode;
  if (from.content === to.content) return { ...current, mode };
  if (from.content === current.content) return { ...to, mode };
  const texts: string[] = [];
  for (const { content = "", size } of [from, to, current]) {
    const bytes = size <= MAX_BYTES ? await contents.read(content) : undefined;
    if (!bytes || bytes.includes(0)) return undefined;
    // One character for each byte, so that any encoding comes through.
    texts.push(bytes.toString("latin1"));
  }
  const [old = "", wanted = "", now = ""] = texts;
  const patch = structuredPatch("", "", old, wanted, "", "", { context: 2, timeout: TIMEOUT_MS });
  const merged = patch && applyPatch(now, patch, { autoConvertLineEndings: false });
  if (typeof merged !== "string") return undefined;
  const bytes = Buffer.from(merged, "latin1");
  const content = blobId(algorithm, bytes);
  contents.copy(content, bytes);
  return { ...current, mode, content, size: bytes.length };
}
