import { showControlChars } from "../../../../lib/changes/highlighter.ts";
import { byteLines, decodeSource } from "../../../../lib/changes/lines.ts";
import type { DiffLine } from "../../../../lib/changes/view.ts";
import { textOf } from "../../../../lib/markdown/html.ts";
import type { Side } from "../view.ts";

export interface RevertedHunk {
  bytes: Buffer;
  /** Where it began in the new file, and how many lines it had there and in the old one. */
  line: number;
  added: number;
  removed: number;
}

/** The runs of adjacent changed lines, which is what the page calls hunks. Each has the unchanged line above it, if any. */
export function changedRuns(hunks: DiffLine[][]): { above?: DiffLine; lines: DiffLine[] }[] {
  const runs: ReturnType<typeof changedRuns> = [];
  for (const hunk of hunks) {
    for (const [at, line] of hunk.entries()) {
      const above = hunk[at - 1];
      if (line.kind === "same") continue;
      if (!above || above.kind === "same") runs.push({ above, lines: [] });
      runs.at(-1)?.lines.push(line);
    }
  }
  return runs;
}

/**
 * The new file with one run of `hunks` as the old file has it. The lines come from the files' bytes, never from the diff.
 * Nothing unless the diff is of these very lines, which it is not where a filter rewrites them.
 */
export function revertHunk(
  hunks: DiffLine[][],
  { above, lines }: ReturnType<typeof changedRuns>[number],
  files: Record<Side, Buffer>,
): RevertedHunk | undefined {
  const sides = { before: byteLines(files.before), after: byteLines(files.after) };
  const all = hunks.flat();
  const isAsShown = (line: DiffLine, side: Side): boolean => {
    const number = line[side];
    if (number === undefined) return true;
    const real = sides[side][number - 1];
    if (real === undefined || real.endsWith("\n") === Boolean(line.unterminated)) return false;
    const text = showControlChars(decodeSource(Buffer.from(real.replace(/\n$/, ""), "latin1")));
    return bare(text) === bare(textOf(line.html));
  };
  if (!all.every((line) => isAsShown(line, "before") && isAsShown(line, "after"))) return undefined;

  const [added = 0, removed = 0] = ["added", "removed"].map(
    (kind) => lines.filter((line) => line.kind === kind).length,
  );
  const [from, start] = [above?.before ?? 0, above?.after ?? 0];
  // Git converts line endings if an unchanged line has another one on each side. The file keeps those that it has.
  const converted = all
    .map(({ kind, before = 0, after = 0 }) =>
      kind === "same" ? [sides.before[before - 1], sides.after[after - 1]] : [],
    )
    .find(([old, now]) => old !== now)?.[1];
  const ending = converted?.endsWith("\r\n") ? "\r\n" : "\n";
  const restored = sides.before
    .slice(from, from + removed)
    .map((line) => (converted ? line.replace(/\r?\n$/, ending) : line));
  const text = [...sides.after.slice(0, start), ...restored, ...sides.after.slice(start + added)].join("");
  return { bytes: Buffer.from(text, "latin1"), line: start + 1, added, removed };
}

/** Without what a diff may or may not spell out. */
function bare(line: string): string {
  return line.replace(/^‹U\+FEFF›|␍$/g, "");
}
