import type { GitReader } from "../../../lib/changes/reader.ts";
import { readStatus } from "../../../lib/changes/status.ts";
import type { ChangeKind, Status } from "../../../lib/changes/view.ts";
import { Problem } from "../../../lib/input/problem.ts";
import { addUntracked, type Entry } from "./untracked.ts";
import type { ChangedFile } from "./view.ts";

export const MAX_FILES = 3000;
/** The lines that are added and removed when a pointer comes, goes or changes. */
const POINTER_COUNTS = new Set(["3 0", "0 3", "1 1", "2 2"]);
/** As many paths as fit a command line. */
const MAX_CHECKED = 1000;
const KINDS: Readonly<Record<string, ChangeKind>> = { A: "added", D: "deleted", R: "renamed" };

export interface Changes {
  files: Entry[];
  unlisted: number;
  /** How many files differ from HEAD. */
  uncommitted: number;
}

export interface Listing {
  files: ChangedFile[];
  unlisted: number;
  commit: string | undefined;
  /** How many files are left out because a merge under way has brought them in. */
  incoming: number;
  /** In a checkout, by path: what git said of each file, beyond what a page gets. */
  entries?: ReadonlyMap<string, Entry>;
}

/** The working tree against `base`, untracked files included. Without a base, everything is new. */
export async function changesSince(git: GitReader, base: string | undefined, known?: Status): Promise<Changes> {
  const [status, tracked] = await Promise.all([
    known ?? readStatus(git),
    base ? compare(git, base) : new Map<string, Entry>(),
  ]);
  if (!status) throw new Problem(409, "This checkout is gone.");
  const fresh = status.changes.filter(({ kind }) => kind === "untracked" || (!base && kind !== "deleted"));
  await addUntracked(git, base, tracked, fresh.slice(0, MAX_FILES));
  for (const { path, kind } of status.changes) {
    if (kind === "conflicted") tracked.set(path, { ...tracked.get(path), path, kind });
  }
  const all = [...tracked.values()].sort((one, other) => inTreeOrder(one.path, other.path));
  return {
    files: all.slice(0, MAX_FILES),
    unlisted: Math.max(0, all.length - MAX_FILES) + Math.max(0, fresh.length - MAX_FILES),
    uncommitted: status.changes.length,
  };
}

async function compare(git: GitReader, base: string): Promise<Map<string, Entry>> {
  const options = ["-z", "--raw", "--numstat", "--no-abbrev", "--find-renames", "--histogram", "--no-textconv"];
  const { text, cut } = await git.read(["diff-index", ...options, base, "--"]);
  if (cut) throw new Problem(413, "Too many files differ. Give a nearer base.");
  const raw = new Map<string, Entry>();
  const entries = new Map<string, Entry>();
  const sameMode = new Set<string>();
  const fields = text.split("\0").values();
  const next = (): string => fields.next().value ?? "";
  for (const field of fields) {
    if (field.startsWith(":")) {
      const [mode = "", modeNow, blob = "", , [letter = ""] = ""] = field.slice(1).split(" ");
      const from = letter === "R" ? next() : undefined;
      const path = next();
      if (letter === "M" && mode === modeNow) sameMode.add(path);
      raw.set(path, {
        path,
        from,
        old: letter === "A" ? undefined : { blob, mode },
        kind: KINDS[letter] ?? "modified",
      });
    } else if (field) {
      // A file that was only touched is among the raw records, but has no counts.
      const [, added, removed, named] = /^(\S+)\t(\S+)\t(.*)$/s.exec(field) ?? [];
      const entry = raw.get(named || (next() && next()));
      const counts = added === "-" ? {} : { added: Number(added), removed: Number(removed) };
      if (entry) entries.set(entry.path, { ...entry, ...counts });
    }
  }
  const binary = [...entries.values()].filter(({ path, added }) => added === undefined && sameMode.has(path));
  for (const { path } of await unchangedAmong(git, binary.slice(0, MAX_CHECKED))) entries.delete(path);
  await dropPointerCounts(git, [...entries.values()]);
  return entries;
}

/** Git lists a binary file that was only touched, or written again as it was. */
async function unchangedAmong(git: GitReader, entries: Entry[]): Promise<Entry[]> {
  if (entries.length === 0) return [];
  const hashed = await git.read(["hash-object", "--", ...entries.map(({ path }) => path)]).catch(() => undefined);
  const ids = hashed?.text.split("\n");
  return entries.filter(({ old }, at) => old && old.blob === ids?.[at]);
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

/** Folders before files, as a tree shows them. */
export function inTreeOrder(one: string, other: string): number {
  const key = (path: string): string => path.replace(/[^/]*$/, "\u0002$&").replace(/([^/]+)\//g, "\u0001$1\u0000");
  return key(one) < key(other) ? -1 : 1;
}
