import { createHash } from "node:crypto";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { MAX_DIFF_BYTES } from "../../../lib/changes/file-diff.ts";
import type { GitReader } from "../../../lib/changes/reader.ts";
import { readStatus } from "../../../lib/changes/status.ts";
import type { ChangeKind, Status } from "../../../lib/changes/view.ts";
import { withFile } from "../../../lib/documents/file.ts";
import { Problem } from "../../../lib/input/problem.ts";
import type { ChangedFile } from "./view.ts";

const MAX_FILES = 3000;
/** The lines that are added and removed when a pointer comes, goes or changes. */
const POINTER_COUNTS = new Set(["3 0", "0 3", "1 1", "2 2"]);
/** As many paths as fit a command line. */
const MAX_CHECKED = 1000;
const KINDS: Readonly<Record<string, ChangeKind>> = { A: "added", D: "deleted", R: "renamed" };

export interface Changes {
  files: ChangedFile[];
  unlisted: number;
  /** How many files differ from HEAD. */
  uncommitted: number;
}

export interface Listing extends Changes {
  commit: string | undefined;
  /** How many files are left out because a merge under way has brought them in. */
  incoming: number;
}

interface Entry extends Omit<ChangedFile, "version"> {
  /** Its content's id in the base. */
  blob?: string;
}

/** The working tree against `base`, untracked files included. Without a base, everything is new. */
export async function changesSince(git: GitReader, base: string | undefined, known?: Status): Promise<Changes> {
  const [status, tracked] = await Promise.all([
    known ?? readStatus(git),
    base ? compare(git, base) : new Map<string, Entry>(),
  ]);
  if (!status) throw new Problem(409, "This checkout is gone.");
  const fresh = status.changes.filter(({ kind }) => kind === "untracked" || (!base && kind !== "deleted"));
  const deleted = new Map(
    [...tracked.values()].flatMap((entry) => (entry.kind === "deleted" ? [[entry.blob, entry]] : [])),
  );
  for (const { path, kind } of fresh.slice(0, MAX_FILES)) {
    const { blob, added } = await measure(join(git.dir, path), base?.length);
    // Moved without telling git.
    const was = added !== 0 && blob ? deleted.get(blob) : undefined;
    if (was) tracked.delete(was.path);
    deleted.delete(blob);
    const isMoved = was && was.path !== path;
    if (isMoved) tracked.set(path, { path, kind: "renamed", from: was.path, added: 0, removed: 0 });
    else tracked.set(path, { path, kind, added, removed: added === undefined ? undefined : 0 });
  }
  for (const { path, kind } of status.changes) {
    if (kind === "conflicted") tracked.set(path, { ...tracked.get(path), path, kind });
  }
  const all = [...tracked.values()].sort((one, other) => inTreeOrder(one.path, other.path));
  return {
    files: all
      .slice(0, MAX_FILES)
      .map(({ blob: _, ...file }) => ({ ...file, version: versionOf(git.dir, file, base) })),
    unlisted: Math.max(0, all.length - MAX_FILES) + Math.max(0, fresh.length - MAX_FILES),
    uncommitted: status.changes.length,
  };
}

export function versionOf(
  dir: string,
  { path, from }: Pick<ChangedFile, "path" | "from">,
  base: string | undefined,
): string {
  let stamp: unknown[] = [];
  try {
    const { size, mtimeNs, mode } = lstatSync(join(dir, path), { bigint: true });
    stamp = [size, mtimeNs, mode];
  } catch {
    // It was deleted.
  }
  return createHash("sha256")
    .update([base, from, ...stamp].join())
    .digest("base64url")
    .slice(0, 12);
}

async function compare(git: GitReader, base: string): Promise<Map<string, Entry>> {
  const options = ["-z", "--raw", "--numstat", "--no-abbrev", "--find-renames", "--histogram", "--no-textconv"];
  const { text, cut } = await git.read(["diff-index", ...options, base, "--"]);
  if (cut) throw new Problem(413, "Too many files differ. Give a nearer base.");
  const raw = new Map<string, Entry>();
  const entries = new Map<string, Entry>();
  const fields = text.split("\0").values();
  const next = (): string => fields.next().value ?? "";
  for (const field of fields) {
    if (field.startsWith(":")) {
      const [, , blob, , [letter = ""] = ""] = field.split(" ");
      const from = letter === "R" ? next() : undefined;
      const path = next();
      raw.set(path, { path, from, blob, kind: KINDS[letter] ?? "modified" });
    } else if (field) {
      // A file that was only touched is among the raw records, but has no counts.
      const [, added, removed, named] = /^(\S+)\t(\S+)\t(.*)$/s.exec(field) ?? [];
      const entry = raw.get(named || (next() && next()));
      const counts = added === "-" ? {} : { added: Number(added), removed: Number(removed) };
      if (entry) entries.set(entry.path, { ...entry, ...counts });
    }
  }
  await dropPointerCounts(git, [...entries.values()]);
  return entries;
}

/** For a file in Git LFS, git has counted the lines of its pointer. */
async function dropPointerCounts(git: GitReader, entries: Entry[]): Promise<void> {
  const likely = entries.filter(({ added, removed }) => POINTER_COUNTS.has(`${added} ${removed}`));
  if (likely.length === 0) return;
  const paths = likely.slice(0, MAX_CHECKED).map(({ path }) => path);
  const { text } = await git.read(["check-attr", "-z", "filter", "--", ...paths.map((path) => `./${path}`)]);
  const fields = text.split("\0");
  for (const [at, entry] of likely.entries()) if (fields[at * 3 + 2] === "lfs") entry.added = entry.removed = undefined;
}

/** The number of lines of a new file, and the id that git would give it. */
async function measure(file: string, idLength = 40): Promise<{ blob?: string; added?: number }> {
  const bytes = await withFile(file, file, async (handle) =>
    (await handle.stat()).size <= MAX_DIFF_BYTES ? handle.readFile() : undefined,
  ).catch(() => undefined);
  if (!bytes) return {};
  const blob = createHash(idLength > 40 ? "sha256" : "sha1")
    .update(`blob ${bytes.length}\0`)
    .update(bytes)
    .digest("hex");
  return { blob, added: bytes.includes(0) ? undefined : (bytes.toString("latin1").match(/\n|[^\n]$/g)?.length ?? 0) };
}

/** Folders before files, as a tree shows them. */
function inTreeOrder(one: string, other: string): number {
  const key = (path: string): string => path.replace(/[^/]*$/, "\u0002$&").replace(/([^/]+)\//g, "\u0001$1\u0000");
  return key(one) < key(other) ? -1 : 1;
}
