import { createHash } from "node:crypto";
import { type Content, committedContent, LINK_MODE, workingContent } from "../../../lib/changes/content.ts";
import { MAX_DIFF_BYTES } from "../../../lib/changes/file-diff.ts";
import { byteLines, countChanges, fingerprint, isBinary, mostSimilar } from "../../../lib/changes/lines.ts";
import { type GitReader, literal } from "../../../lib/changes/reader.ts";
import type { Change } from "../../../lib/changes/view.ts";
import { fieldsOf } from "../git.ts";
import type { ChangedFile } from "./view.ts";

/** How many deleted and how many new files are searched for a move with an edit. This runs on Pi's thread. */
const MAX_COMPARED = 100;
const MAX_COMPARED_BYTES = 256 * 1024;
/** Each costs three runs of git. */
const MAX_FILTERED = 20;

export interface Entry extends Omit<ChangedFile, "version"> {
  /** Its content's id and its mode in the base. */
  old?: { blob: string; mode: string };
  /** Git's index lacks it, so git will not compare it. */
  isUntracked?: boolean;
}

/** Adds the `fresh` files to `entries`. Git takes one that was moved or written again for a deleted and a new file. */
export async function addUntracked(
  git: GitReader,
  base: string | undefined,
  entries: Map<string, Entry>,
  fresh: Change[],
): Promise<void> {
  const deleted = new Map([...entries].filter(([, { kind, old }]) => kind === "deleted" && old?.mode !== "160000"));
  const freshPaths = new Set(fresh.map(({ path }) => path));
  const gone = Map.groupBy(
    deleted.values().filter(({ path }) => !freshPaths.has(path)),
    ({ old }) => old?.blob,
  );
  const unmatched = new Map<string, Buffer>();
  const moveTo = (path: string, was: Entry, counts: Pick<Entry, "added" | "removed">): void => {
    entries.delete(was.path);
    entries.set(path, { path, kind: "renamed", from: was.path, old: was.old, isUntracked: true, ...counts });
  };
  let filtered = 0;
  for (const { path, kind } of fresh) {
    const now = await workingContent(git.dir, path, MAX_DIFF_BYTES).catch(() => undefined);
    const { bytes, mode } = now ?? {};
    const blob = bytes && blobId(bytes, base);
    const { old } = deleted.get(path) ?? {};
    const was = !old && bytes?.length ? gone.get(blob)?.shift() : undefined;
    if (old && now && base) {
      const isOther = old.blob !== blob && filtered++ < MAX_FILTERED;
      const before = isOther ? await committedContent(git, base, path, MAX_DIFF_BYTES).catch(() => {}) : undefined;
      const isSame = old.blob === blob || (bytes && before?.bytes?.equals(bytes));
      const counts = before?.bytes && bytes ? countChanges(before.bytes, bytes) : {};
      if (isSame && old.mode === mode) entries.delete(path);
      else entries.set(path, { path, kind: "modified", old, isUntracked: true, ...counts });
    } else if (was) moveTo(path, was, { added: 0, removed: 0 });
    else {
      const counts = bytes && mode !== LINK_MODE ? countChanges(undefined, bytes) : {};
      entries.set(path, { path, kind, isUntracked: true, ...counts });
      if (gone.size > 0 && unmatched.size < MAX_COMPARED && isComparable(now)) unmatched.set(path, now.bytes);
    }
  }

  const left = [...gone.values()].flat().slice(0, MAX_COMPARED);
  if (!base || left.length === 0 || unmatched.size === 0) return;
  const texts = await storedTexts(git, base, left);
  const candidates = new Map([...texts].map(([entry, bytes]) => [entry, fingerprint(byteLines(bytes))]));
  for (const [path, bytes] of unmatched) {
    const was = mostSimilar(fingerprint(byteLines(bytes)), candidates);
    if (!was) continue;
    candidates.delete(was);
    moveTo(path, was, countChanges(withLf(texts.get(was)), withLf(bytes)));
  }
}

function isComparable(content: Content | undefined): content is Required<Content> {
  const { bytes, mode } = content ?? {};
  return bytes !== undefined && mode !== LINK_MODE && bytes.length <= MAX_COMPARED_BYTES && !isBinary(bytes);
}

/** What git stores of those that are small, in two runs however many they are. */
async function storedTexts(git: GitReader, base: string, entries: Entry[]): Promise<Map<Entry, Buffer>> {
  const { text } = await git.read(["ls-tree", "-z", "--long", base, "--", ...entries.map(({ path }) => literal(path))]);
  const sizes = new Map(fieldsOf(text).map((record) => [record.split(/\s+/)[2], Number(record.split(/\s+/)[3])]));
  const sizeOf = (blob: string): number => sizes.get(blob) ?? Number.NaN;
  const small = [
    ...new Set(entries.flatMap(({ old }) => (old && sizeOf(old.blob) <= MAX_COMPARED_BYTES ? old.blob : []))),
  ];
  if (small.length === 0) return new Map();
  const { bytes } = await git.read(["show", "--no-textconv", ...small, "--"]);
  const byBlob = new Map<string | undefined, Buffer>();
  let at = 0;
  for (const blob of small) {
    byBlob.set(blob, bytes.subarray(at, at + sizeOf(blob)));
    at += sizeOf(blob);
  }
  const texts = new Map<Entry, Buffer>();
  for (const entry of entries) {
    const stored = byBlob.get(entry.old?.blob);
    if (stored && !isBinary(stored)) texts.set(entry, stored);
  }
  return texts;
}

/** Git may store with LF what it checks out with CRLF. */
export function withLf(bytes: Buffer | undefined): Buffer | undefined {
  return bytes && Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
}

/** The id that git would give these bytes, in a repository that has the commit `like`. */
export function blobId(bytes: Buffer, like = ""): string {
  return createHash(like.length > 40 ? "sha256" : "sha1")
    .update(`blob ${bytes.length}\0`)
    .update(bytes)
    .digest("hex");
}
