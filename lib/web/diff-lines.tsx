import { inBytes } from "./bytes.ts";
import "./diff-lines.css";
import "./prose.css";
import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ChangeKind, DiffLine, FileDiff } from "../changes/view.ts";

const CONTEXT = 3;
/** The browser lays out only the blocks that are near the screen. */
const BLOCK_LINES = 100;
const SIGNS = { same: "", added: "+", removed: "−" };

interface Props {
  diff: FileDiff;
  /** Old and new side by side. */
  split?: boolean;
  /** What stands under a line, such as its comments. A line that has something is never folded away. */
  below?(line: DiffLine): ComponentChildren;
}

/** One file's diff. Each line carries `data-before` and `data-after`, for a page that listens for clicks around it. */
export function DiffLines({ diff, split, below }: Props): JSX.Element {
  const [opened, setOpened] = useState<(number | undefined)[]>([]);
  const hunks = useMemo(() => (diff.kind === "text" ? diff.hunks.map((hunk) => fold(hunk, below)) : []), [diff, below]);
  if (diff.kind === "binary") return <p class="empty">This file is binary, so it has no lines to compare.</p>;
  if (diff.kind === "lfs") return <p class="empty">This file is stored in Git LFS. {sizeChange(diff)}</p>;
  if (diff.kind === "huge") return <p class="empty">This change is too large to show. Read it with git diff.</p>;

  const shown = (run: Run): JSX.Element | JSX.Element[] => {
    const key = run.lines[0]?.before;
    if (run.folded && !opened.includes(key)) {
      return (
        <button key={key} type="button" class="quiet diff-gap" onClick={() => setOpened([...opened, key])}>
          Show {run.lines.length.toLocaleString()} unchanged lines
        </button>
      );
    }
    return inBlocks(split ? sideBySide(run.lines) : run.lines.map((line) => [line]), BLOCK_LINES).map((rows, at) => (
      <div key={`${key}:${at}`} class="line-block" style={{ "--lines": rows.length }}>
        {rows.map((row) => (
          <>
            {split ? <Pair row={row} /> : row[0] && <Line line={row[0]} numbers={["before", "after"]} />}
            {below && [...new Set(row)].map((line) => line && below(line))}
          </>
        ))}
      </div>
    ));
  };
  return (
    <div class="diff-lines">
      {diff.mode && (
        <p class="diff-gap">
          The mode changed from {diff.mode.before} to {diff.mode.after}.
        </p>
      )}
      {hunks.length === 0 && <p class="empty">No line changed.</p>}
      {hunks.map((runs, at) => {
        const first = runs[0]?.lines[0];
        const start = first?.after ?? first?.before ?? 1;
        return [
          start > 1 && (
            <p key={at} class="diff-gap">
              From line {start.toLocaleString()}
            </p>
          ),
          runs.map(shown),
        ];
      })}
    </div>
  );
}

/** A letter for what happened to a file. */
export function ChangeMark({ kind }: { kind: ChangeKind }): JSX.Element {
  return (
    <span class={`change-mark ${kind}`} role="img" aria-label={kind} title={kind}>
      {kind[0]?.toUpperCase()}
    </span>
  );
}

export function inBlocks<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

interface Run {
  lines: DiffLine[];
  folded: boolean;
}

function fold(hunk: DiffLine[], below: Props["below"]): Run[] {
  const matters = hunk.map((line) => line.kind !== "same" || Boolean(below?.(line)));
  const runs: Run[] = [];
  for (const [at, line] of hunk.entries()) {
    const folded = !matters.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).includes(true);
    const last = runs.at(-1);
    if (last?.folded === folded) last.lines.push(line);
    else runs.push({ lines: [line], folded });
  }
  // A button would take as much room as a few lines.
  return runs.map((run) => ({ ...run, folded: run.folded && run.lines.length > CONTEXT }));
}

type Row = (DiffLine | undefined)[];

/** Each added line goes beside the first removed line above it that has no partner yet. */
function sideBySide(lines: DiffLine[]): Row[] {
  const rows: Row[] = [];
  let free = 0;
  for (const line of lines) {
    const waiting = line.kind === "added" ? rows[free] : undefined;
    if (waiting) waiting[1] = line;
    else rows.push([line.kind === "added" ? undefined : line, line.kind === "removed" ? undefined : line]);
    if (line.kind !== "removed") free = waiting ? free + 1 : rows.length;
  }
  return rows;
}

function Pair({ row: [old, fresh] }: { row: Row }): JSX.Element {
  return (
    <div class="diff-pair">
      {old ? <Line line={old} numbers={["before"]} /> : <div class="diff-none" />}
      {fresh ? <Line line={fresh} numbers={["after"]} /> : <div class="diff-none" />}
    </div>
  );
}

function Line({ line, numbers }: { line: DiffLine; numbers: ("before" | "after")[] }): JSX.Element {
  return (
    <div class={`diff-line ${line.kind}`} data-before={line.before} data-after={line.after}>
      {numbers.map((side) => (
        <span key={side} class="diff-number">
          {line[side]}
        </span>
      ))}
      <span class="diff-sign">{SIGNS[line.kind]}</span>
      <code class={line.unterminated && "unterminated"} dangerouslySetInnerHTML={{ __html: line.html }} />
    </div>
  );
}

function sizeChange({ before, after }: Extract<FileDiff, { kind: "lfs" }>): string {
  if (before === undefined) return `It has ${inBytes(after ?? 0)}.`;
  if (after === undefined) return `It had ${inBytes(before)}.`;
  return `Its content has changed, from ${inBytes(before)} to ${inBytes(after)}.`;
}
