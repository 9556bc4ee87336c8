import { Problem } from "../input/problem.ts";
import { type Content, LFS_POINTER, workingContent } from "./content.ts";
import type { Highlighter } from "./highlighter.ts";
import { byteLines, compareLines, decodeSource, isBinary } from "./lines.ts";
import { type GitReader, literal } from "./reader.ts";
import type { DiffLine, FileDiff } from "./view.ts";
import { markWords } from "./words.ts";

export const MAX_DIFF_BYTES = 2 * 1024 * 1024;
export const MAX_DIFF_LINES = 30_000;
const CONTEXT = 3;
const MAX_POINTER_LINES = 12;
const SIGNS = { same: " ", added: "+", removed: "-" };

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
  if (against !== "new") return render(highlighter, path, await compare(git, request, against));
  // An untracked folder is a repository of its own, and has no content.
  return diffContents(highlighter, path, undefined, await workingContent(git.dir, path, MAX_DIFF_BYTES));
}

/** The same for two versions of a file that git cannot compare. It gives the whole file as one hunk. */
export function diffContents(
  highlighter: Highlighter,
  path: string,
  before: Content | undefined,
  after: Content | undefined,
): Promise<FileDiff> {
  const mode = before && after && before.mode !== after.mode && { mode: { before: before.mode, after: after.mode } };
  return render(highlighter, path, { ...compareContents(before, after), ...mode });
}

async function render(highlighter: Highlighter, path: string, diff: FileDiff): Promise<FileDiff> {
  if (diff.kind !== "text") return diff;
  const lines = diff.hunks.flat();
  const stored = lfsChange(lines);
  if (stored) return { ...stored, mode: diff.mode };
  // A byte order mark is hidden unless it comes or goes.
  const firsts = lines.filter(({ before, after }) => before === 1 || after === 1);
  if (firsts.every(({ html }) => html.startsWith("\ufeff"))) for (const line of firsts) line.html = line.html.slice(1);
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
    return text === "" ? undefined : Number(LFS_POINTER.exec(text)?.[2]);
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
  const named = [path, ...(from ? [from] : [])];
  // A folder may have taken a file's name, or the other way round, and what it holds is no part of this diff.
  const folders = named.filter((name) => !named.some((other) => other.startsWith(`${name}/`)));
  const paths = [...named.map(literal), ...folders.map((name) => `:(exclude)${name.replace(/[*?[\\]/g, "\\$&")}/*`)];
  const options = [...PATCH, textconv ? "--textconv" : "--no-textconv"];
  const limits = { maxBytes: MAX_DIFF_BYTES, maxLines: MAX_DIFF_LINES };
  let mode: Pick<FileDiff, "mode"> = {};
  for (const context of whole ? [MAX_DIFF_LINES, CONTEXT] : [CONTEXT]) {
    const { bytes, cut } = await git.read([...command, ...options, `--unified=${context}`, id, "--", ...paths], limits);
    const text = decodeSource(bytes);
    const [, before, after] = /^[^\n]*\nold mode (\d+)\nnew mode (\d+)/.exec(text) ?? [];
    if (before && after) mode = { mode: { before, after } };
    if (cut) continue;
    return { ...(/^Binary files /m.test(text.split("\n@@", 1)[0] ?? "") ? { kind: "binary" } : parse(text)), ...mode };
  }
  return { kind: "huge", ...mode };
}

function compareContents(before: Content | undefined, after: Content | undefined): FileDiff {
  const sides = [before, after].flatMap((side) => side ?? []);
  if (before?.bytes && after?.bytes?.equals(before.bytes)) return parse("");
  if (sides.some(({ bytes }) => bytes && isBinary(bytes))) return { kind: "binary" };
  if (sides.some(({ bytes }) => !bytes || bytes.length > MAX_DIFF_BYTES)) return { kind: "huge" };
  const [was, is] = [byteLines(before?.bytes), byteLines(after?.bytes)];
  if (Math.max(was.length, is.length) >= MAX_DIFF_LINES) return { kind: "huge" };
  const rows = compareLines(was, is).flatMap(({ kind, lines }) =>
    lines.map((line) => `${SIGNS[kind]}${line}${line.endsWith("\n") ? "" : "\n\\\n"}`),
  );
  return parse(rows.length > 0 ? decodeSource(Buffer.from(`@@ -1 +1 @@\n${rows.join("")}`, "latin1")) : "");
}

function parse(text: string): Patch {
  const patch: Patch = { kind: "text", hunks: [], added: 0, removed: 0 };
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
    const html = row.slice(1);
    if (row[0] === "+") hunk.push({ kind: "added", after: after++, html });
    else if (row[0] === "-") hunk.push({ kind: "removed", before: before++, html });
    else if (row[0] === "\\") Object.assign(hunk.at(-1) ?? {}, { unterminated: true });
    else hunk.push({ kind: "same", before: before++, after: after++, html });
    if (row[0] === "+") patch.added++;
    if (row[0] === "-") patch.removed++;
  }
  return patch;
}
