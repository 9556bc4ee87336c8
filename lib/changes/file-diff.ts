import { lstat, readlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { withFile } from "../documents/file.ts";
import { isUnder, realLocation } from "../fs/path.ts";
import { Problem } from "../input/problem.ts";
import type { Highlighter } from "./highlighter.ts";
import { type GitReader, literal } from "./reader.ts";
import type { DiffLine, FileDiff } from "./view.ts";
import { markWords } from "./words.ts";

export const MAX_DIFF_BYTES = 2 * 1024 * 1024;
export const MAX_DIFF_LINES = 30_000;
const CONTEXT = 3;
/** Where git looks for a NUL to tell that a file is binary. */
const SNIFFED_BYTES = 8000;

const LFS_POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-\S+ \S+\n)*oid sha256:[\da-f]{64}\nsize (\d+)$/;
const MAX_POINTER_LINES = 12;

const PATCH = ["--patch", "--relative", "--no-ext-diff", "--no-color", "--find-renames", "--histogram"];

export interface DiffRequest {
  /** Relative to the reader's folder. The caller must check that both name files: a folder would show all it holds. */
  path: string;
  from?: string;
  /**
   * The working file against a commit (`base`), what one `commit` did to the file, or all of it as `"new"`: for an
   * untracked file, which git will not compare. Commits are given by their ids.
   */
  against: { base: string } | { commit: string } | "new";
  /** Gives the whole file as one hunk, if that fits the limits, for a page that unfolds context by itself. */
  whole?: boolean;
  /** Compares what the file's `textconv` driver prints, as `git diff` does. That may be the plain text of an encrypted file. */
  textconv?: boolean;
}

/** Until it is highlighted, a line's `html` holds its text. */
type Patch = Extract<FileDiff, { kind: "text" }>;

/** One file's changes, as hunks of highlighted lines with the changed words marked. */
export async function diffFile(git: GitReader, highlighter: Highlighter, request: DiffRequest): Promise<FileDiff> {
  const { path, against } = request;
  const diff = against === "new" ? await allAdded(git.dir, path) : await compare(git, request, against);
  if (diff.kind !== "text") return diff;
  const lines = diff.hunks.flat();
  const stored = lfsChange(lines);
  if (stored) return stored;
  // CRs are hidden if every line has one. If only some do, they may be the whole change.
  if (lines.every(({ html, unterminated }) => html.endsWith("\r") || unterminated)) {
    for (const line of lines) line.html = line.html.replace(/\r$/, "");
  }
  // The old and the new side are highlighted apart. Unchanged lines end up with the new side's colours.
  const sides = diff.hunks.flatMap((hunk) =>
    ["added", "removed"].map((other) => hunk.filter(({ kind }) => kind !== other)),
  );
  const runs = sides.map((side) => side.map(({ html }) => html));
  const html = await highlighter.highlight(path, runs);
  for (const [run, side] of sides.entries()) for (const [at, line] of side.entries()) line.html = html[run]?.[at] ?? "";
  markWords(lines);
  return diff;
}

/** Git compares an LFS file by its pointer, whose lines tell a reader nothing but the size. */
function lfsChange(lines: DiffLine[]): FileDiff | undefined {
  if (lines.length > MAX_POINTER_LINES) return undefined;
  const [before, after] = ["added", "removed"].map((other) => {
    const text = lines.flatMap(({ kind, html }) => (kind === other ? [] : html)).join("\n");
    return text === "" ? undefined : Number(LFS_POINTER.exec(text)?.[1]);
  });
  return (before ?? after) === undefined || [before, after].some(Number.isNaN)
    ? undefined
    : { kind: "lfs", before, after };
}

async function compare(
  git: GitReader,
  { path, from, whole, textconv }: DiffRequest,
  against: Exclude<DiffRequest["against"], "new">,
): Promise<FileDiff> {
  const [command, id] =
    "base" in against
      ? [["diff-index"], against.base]
      : [["diff-tree", "-r", "--root", "--no-commit-id", "--diff-merges=first-parent"], against.commit];
  if (!/^[\da-f]{7,64}$/.test(id)) throw new Problem(400, "That is not the id of a commit.");
  const paths = [path, ...(from ? [from] : [])].map(literal);
  const options = [...PATCH, textconv ? "--textconv" : "--no-textconv"];
  const limits = { maxBytes: MAX_DIFF_BYTES, maxLines: MAX_DIFF_LINES };
  for (const context of whole ? [MAX_DIFF_LINES, CONTEXT] : [CONTEXT]) {
    const { text, cut } = await git.read([...command, ...options, `--unified=${context}`, id, "--", ...paths], limits);
    if (!cut) return /^Binary files /m.test(text.split("\n@@", 1)[0] ?? "") ? { kind: "binary" } : parse(text);
  }
  return { kind: "huge" };
}

async function allAdded(dir: string, path: string): Promise<FileDiff> {
  const location = join(realLocation(dir), path);
  if (!isUnder(realLocation(dir), location) || realLocation(dirname(location)) !== dirname(location)) {
    throw new Problem(403, "This path leads out of the tree.");
  }
  const found = await lstat(location).catch(() => undefined);
  // An untracked folder is a repository of its own.
  if (found?.isDirectory()) return parse("");
  // As git has it, a link's content is the name of its target.
  const bytes = found?.isSymbolicLink()
    ? await readlink(location, "buffer")
    : await withFile(location, path, (file) =>
        buffer(file.createReadStream({ end: MAX_DIFF_BYTES, autoClose: false })),
      );
  if (bytes.subarray(0, SNIFFED_BYTES).includes(0)) return { kind: "binary" };
  const lines = bytes.toString().split("\n");
  if (bytes.length > MAX_DIFF_BYTES || lines.length > MAX_DIFF_LINES) return { kind: "huge" };
  const last = lines.pop();
  const rows = [...lines.map((line) => `+${line}`), ...(last ? [`+${last}`, "\\"] : [])];
  return parse(rows.length > 0 ? `@@ -0 +1 @@\n${rows.join("\n")}\n` : "");
}

function parse(text: string): Patch {
  const patch: Patch = { kind: "text", hunks: [], added: 0, removed: 0 };
  const [, modeBefore, modeAfter] = /^[^\n]*\nold mode (\d+)\nnew mode (\d+)/.exec(text) ?? [];
  if (modeBefore && modeAfter) patch.mode = { before: modeBefore, after: modeAfter };
  let hunk: DiffLine[] | undefined;
  let [before, after] = [0, 0];
  for (const row of text.split("\n").slice(0, -1)) {
    const start = /^@@ -(\d+)\S* \+(\d+)/.exec(row);
    if (start) {
      [before, after, hunk] = [Number(start[1]), Number(start[2]), []];
      patch.hunks.push(hunk);
    }
    // A file that became a link is a removal and an addition, each under its own header.
    if (row.startsWith("diff ")) hunk = undefined;
    if (start || !hunk) continue;
    const html = row.slice(1).replace(/^\ufeff/, "");
    if (row[0] === "+") hunk.push({ kind: "added", after: after++, html });
    else if (row[0] === "-") hunk.push({ kind: "removed", before: before++, html });
    else if (row[0] === "\\") Object.assign(hunk.at(-1) ?? {}, { unterminated: true });
    else hunk.push({ kind: "same", before: before++, after: after++, html });
    if (row[0] === "+") patch.added++;
    if (row[0] === "-") patch.removed++;
  }
  return patch;
}
