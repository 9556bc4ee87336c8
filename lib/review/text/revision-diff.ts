import { type Change, diffLines } from "diff";
import { diffWords, replacedLines } from "../../text/word-diff.ts";
import type { DiffRow } from "./view.ts";

// This runs on Pi's thread. Past these limits the diff is coarser, never wrong.
const MAX_LINE_EDITS = 1500;
const MAX_WORD_EDITS = 60;
const MAX_PAIRS = 1000;

/** Two revisions line by line, with the changed words marked where a line was reworded. */
export function diffRevisions(older: string, newer: string): DiffRow[] {
  const rows = rowsOf(`${older.trimEnd()}\n`, `${newer.trimEnd()}\n`);
  for (const [removed, added] of replacedLines(rows).slice(0, MAX_PAIRS)) {
    const [before = "", after = ""] = [removed.parts[0]?.text, added.parts[0]?.text];
    const minSharedChars = Math.floor(Math.min(before.length, after.length) / 3) + 1;
    const parts = diffWords(before, after, { maxEdits: MAX_WORD_EDITS, minSharedChars });
    if (parts) [removed.parts, added.parts] = [parts.before, parts.after];
  }
  return rows;
}

function rowsOf(older: string, newer: string): DiffRow[] {
  const changes: Partial<Change>[] = diffLines(older, newer, { maxEditLength: MAX_LINE_EDITS }) ?? [
    { removed: true, value: older },
    { added: true, value: newer },
  ];
  let [before, after] = [0, 0];
  return changes.flatMap(({ added, removed, value = "" }) => {
    const lines = value.slice(0, -1).split("\n");
    return lines.map((text) => ({
      kind: added ? "added" : removed ? "removed" : "same",
      before: added ? undefined : ++before,
      after: removed ? undefined : ++after,
      parts: [{ text, changed: false }],
    }));
  });
}
