import { inBytes } from "./bytes.ts";
import "./diff-lines.css";
import "./prose.css";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { ChangeKind, DiffLine, FileDiff } from "../changes/view.ts";

const CONTEXT = 3;
/** The browser lays out only the blocks that are near the screen. */
const BLOCK_LINES = 100;
const SIGNS = { same: "", added: "+", removed: "−" };

interface Props {
  diff: FileDiff;
  /** Old and new side by side. */
  split?: boolean;
  /** What stands under a line, such as its comments. Each has a key, and keeps its DOM while the lines around it change. */
  below?(line: DiffLine): JSX.Element[];
  /** What stands at the end of a line. */
  beside?(line: DiffLine): ComponentChildren;
  /** Whether a line must not be folded away. Nor is one that has something below it. */
  keeps?(line: DiffLine): boolean;
}

/** One file's diff. Each line carries `data-before` and `data-after`, for a page that listens for clicks around it. */
export function DiffLines(props: Props): JSX.Element {
  const { diff } = props;
  return (
    <div class="diff-lines">
      {diff.mode && (
        <p class="diff-gap">
          The mode changed from {diff.mode.before} to {diff.mode.after}.
        </p>
      )}
      {diff.kind === "binary" && <p class="empty">This file is binary, so it has no lines to compare.</p>}
      {diff.kind === "lfs" && <p class="empty">This file is stored in Git LFS. {sizeChange(diff)}</p>}
      {diff.kind === "huge" && <p class="empty">This change is too large to show. Read it with git diff.</p>}
      {diff.kind === "text" && <Hunks {...props} hunks={diff.hunks} />}
    </div>
  );
}

function Hunks({ hunks, split, below, beside, keeps }: Props & { hunks: DiffLine[][] }): JSX.Element {
  // By their old numbers, which neither an edit nor a comment among them changes.
  const [opened, setOpened] = useState<ReadonlySet<number | undefined>>(new Set());
  if (hunks.length === 0) return <p class="empty">No line changed.</p>;

  // A section is some lines and one thing below them, and has that thing's key.
  const sections: JSX.Element[] = [];
  let parts: JSX.Element[] = [];
  let rows: Row[] = [];
  const endBlock = (): void => {
    if (rows.length === 0) return;
    parts.push(
      <div key={parts.length} class="line-block" style={{ "--lines": rows.length }}>
        {rows.map((row) =>
          split ? (
            <Pair row={row} beside={beside} />
          ) : (
            row[0] && <Line line={row[0]} numbers={["before", "after"]} beside={beside} />
          ),
        )}
      </div>,
    );
    rows = [];
  };
  const endSection = (last?: JSX.Element): void => {
    endBlock();
    sections.push(
      <div key={last?.key ?? ""}>
        <div>{parts}</div>
        {last}
      </div>,
    );
    parts = [];
  };
  for (const hunk of hunks) {
    const start = hunk[0]?.after ?? hunk[0]?.before ?? 1;
    if (start > 1)
      parts.push(
        <p key={parts.length} class="diff-gap">
          From line {start.toLocaleString()}
        </p>,
      );
    const under = new Map(hunk.map((line) => [line, below?.(line) ?? []]));
    const matters = (line: DiffLine): boolean => line.kind !== "same" || Boolean(under.get(line)?.length);
    for (const { lines, folded } of fold(hunk, matters, (line) => opened.has(line.before) || keeps?.(line) === true)) {
      if (folded) {
        const open = (): void => setOpened(new Set([...opened, ...lines.map(({ before }) => before)]));
        parts.push(
          <button key={`gap ${lines[0]?.before}`} type="button" class="quiet diff-gap" onClick={open}>
            Show {lines.length.toLocaleString()} unchanged lines
          </button>,
        );
        continue;
      }
      for (const row of split ? sideBySide(lines) : lines.map((line) => [line])) {
        rows.push(row);
        for (const line of new Set(row)) for (const thing of (line && under.get(line)) || []) endSection(thing);
        if (rows.length === BLOCK_LINES) endBlock();
      }
      endBlock();
    }
  }
  endSection();
  return <>{sections}</>;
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

/** A line that `hasContext` is shown with its neighbours, and one that `isKept` by itself. */
function fold(hunk: DiffLine[], hasContext: (line: DiffLine) => boolean, isKept: (line: DiffLine) => boolean): Run[] {
  const matters = hunk.map(hasContext);
  const runs: Run[] = [];
  for (const [at, line] of hunk.entries()) {
    const folded = !isKept(line) && !matters.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).includes(true);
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

function Pair({ row: [old, fresh], beside }: Pick<Props, "beside"> & { row: Row }): JSX.Element {
  return (
    <div class="diff-pair">
      {old ? <Line line={old} numbers={["before"]} beside={beside} /> : <div class="diff-none" />}
      {fresh ? <Line line={fresh} numbers={["after"]} beside={beside} /> : <div class="diff-none" />}
    </div>
  );
}

function Line({
  line,
  numbers,
  beside,
}: Pick<Props, "beside"> & { line: DiffLine; numbers: ("before" | "after")[] }): JSX.Element {
  return (
    <div class={`diff-line ${line.kind}`} data-before={line.before} data-after={line.after}>
      {numbers.map((side) => (
        <span key={side} class="diff-number">
          {line[side]}
        </span>
      ))}
      <span class="diff-sign">{SIGNS[line.kind]}</span>
      <code class={line.unterminated && "unterminated"} dangerouslySetInnerHTML={{ __html: line.html }} />
      {beside?.(line)}
    </div>
  );
}

function sizeChange({ before, after }: Extract<FileDiff, { kind: "lfs" }>): string {
  if (before === undefined) return `It has ${inBytes(after ?? 0)}.`;
  if (after === undefined) return `It had ${inBytes(before)}.`;
  return `Its content has changed, from ${inBytes(before)} to ${inBytes(after)}.`;
}
