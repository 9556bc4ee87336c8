import { type Change, diffLines, diffWordsWithSpace } from "diff";
import type { DiffRow } from "./view.ts";

// This runs on Pi's thread. Past these the diff is coarser, never wrong.
const MAX_LINE_EDITS = 1500;
const MAX_WORD_EDITS = 60;
const MAX_WORD_DIFFS = 1000;

/** Two revisions line by line, with the changed words marked where a line was reworded. */
export function diffRevisions(older: string, newer: string): DiffRow[] {
  const [a, b] = [`${older.trimEnd()}\n`, `${newer.trimEnd()}\n`];
  const changes: Partial<Change>[] = diffLines(a, b, { maxEditLength: MAX_LINE_EDITS }) ?? [
    { removed: true, value: a },
    { added: true, value: b },
  ];
  let [before, after, budget] = [0, 0, MAX_WORD_DIFFS];
  let removed: DiffRow[] = [];
  return changes.flatMap((change) => {
    const kind = change.added ? "added" : change.removed ? "removed" : "same";
    const rows = (change.value ?? "")
      .slice(0, -1)
      .split("\n")
      .map(
        (text): DiffRow => ({
          kind,
          before: kind === "added" ? undefined : ++before,
          after: kind === "removed" ? undefined : ++after,
          parts: [{ text, changed: false }],
        }),
      );
    if (kind === "added") {
      for (const [index, row] of rows.entries()) if (removed[index] && budget-- > 0) markWords(removed[index], row);
    }
    removed = kind === "removed" ? rows : [];
    return rows;
  });
}

function markWords(was: DiffRow, is: DiffRow): void {
  const [a = "", b = ""] = [was.parts[0]?.text, is.parts[0]?.text];
  const words = diffWordsWithSpace(a, b, { maxEditLength: MAX_WORD_EDITS }) ?? [];
  const kept = words
    .filter(({ added, removed }) => !added && !removed)
    .reduce((sum, { value }) => sum + value.trim().length, 0);
  // Marks on two unrelated lines are only noise.
  if (kept * 3 <= Math.min(a.length, b.length)) return;
  was.parts = words.filter(({ added }) => !added).map(({ value, removed }) => ({ text: value, changed: removed }));
  is.parts = words.filter(({ removed }) => !removed).map(({ value, added }) => ({ text: value, changed: added }));
}
