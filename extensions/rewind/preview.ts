import type { Theme } from "@earendil-works/pi-coding-agent";
import { structuredPatch } from "diff";
import { count, firstOf, stripControlChars } from "../../lib/text/format.ts";
import { showPath } from "./gaps.ts";
import { groupRows } from "./groups.ts";
import { type Choice, type Plan, type Row, shownRows } from "./plan.ts";
import { verbOf } from "./report.ts";
import type { Contents } from "./store/contents.ts";
import type { Version } from "./tree/version.ts";

const MAX_LINES = 12;
const MAX_DIFF_BYTES = 2 ** 20;
const MAX_DIFF_LINES = 2000;
const KEEP = "keep as it is";

/** What a choice does to a row's file, in the words of a menu. */
export function labelOf({ path, now, isConflict, from }: Row, choice: Choice | undefined): string {
  if (!choice) return KEEP;
  const verb = verbOf({ path, before: now, after: choice.version, from });
  if (!isConflict) return verb;
  return {
    all: `${verb}, and lose the other changes`,
    merged: "undo only the agent's changes",
    part: "go back to the last version that was not the agent's",
  }[choice.kind];
}

export function noteOn({ isConflict, doubt }: Row): string | undefined {
  return doubt ?? (isConflict ? "you or another program changed it too" : undefined);
}

export function nameOfRow({ path, now, choices, from }: Row): string {
  const version = choices.at(-1)?.version ?? now;
  return `${from ? `${showPath(from, version)} to ` : ""}${showPath(path, version)}`;
}

/** What needs a second look comes first, and a long list is gathered by folders. */
export function listRows(plan: Plan, undecided: ReadonlySet<Row>): string[] {
  const rank = (row: Row): number => (noteOn(row) ? 0 : row.chosen ? (row.chosen.version ? 3 : 2) : 1);
  const rows = shownRows(plan).toSorted((one, other) => rank(one) - rank(other));
  const verb = (row: Row): string => {
    if (undecided.has(row)) return "ask";
    return row.chosen ? verbOf({ path: row.path, before: row.now, after: row.chosen.version, from: row.from }) : "keep";
  };
  const note = (row: Row): string | undefined =>
    row.isConflict && row.chosen && !undecided.has(row) ? labelOf(row, row.chosen) : noteOn(row);
  return groupRows(rows, (row) => `${verb(row)} ${note(row)}`, MAX_LINES).flatMap(({ folder, rows: each }) => {
    const [first] = each;
    if (!first) return [];
    const what = each.length > 1 ? describeGroup(folder, each) : nameOfRow(first);
    return `  ${verb(first).padEnd(8)}  ${what}${note(first) ? `  (${note(first)})` : ""}`;
  });
}

/** "40 files in src/: a.ts, lib/ (38), b.ts". */
function describeGroup(folder: string, rows: Row[]): string {
  const parts = Map.groupBy(rows, (row) => /^[^/]*\/?/.exec(nameOfRow(row).slice(row.from ? 0 : folder.length))?.[0]);
  const names = [...parts].map(([name, each]) => (each.length > 1 ? `${name} (${each.length})` : `${name}`));
  return `${count(rows.length, "file")}${folder && ` in ${folder}`}: ${firstOf(names, 4)}`;
}

/** The lines that would go and come, for the rows' choices or else their first. */
export async function showDiff(rows: Row[], contents: Contents, theme: Theme | undefined): Promise<string> {
  const paint = (line: string): string => {
    const color = ({ "+": "toolDiffAdded", "-": "toolDiffRemoved", "@": "dim" } as const)[line[0] ?? ""];
    return color && theme ? theme.fg(color, line) : line;
  };
  const lines: string[] = [];
  for (const [at, row] of rows.entries()) {
    if (lines.length > MAX_DIFF_LINES) {
      lines.length = MAX_DIFF_LINES;
      lines.push("", `The rest is not shown, with ${count(rows.length - at, "more file")}.`);
      break;
    }
    const choice = row.chosen ?? row.choices[0];
    const version = row.from ? undefined : choice?.version;
    const [now, then] = [await textOf(row.now, contents), await textOf(version, contents)];
    const lineEnd = now && then && now.includes("\r\n") !== then.includes("\r\n") ? "␍" : "";
    const modes = [row.now, version].flatMap((each) => (each && each.kind !== "link" ? each.mode.toString(8) : []));
    const mode = new Set(modes).size > 1 ? `, mode ${modes.join(" to ")}` : "";
    const patch =
      now === undefined || then === undefined
        ? undefined
        : structuredPatch("", "", now, then, "", "", { timeout: 500 });
    const title = `${nameOfRow(row)}: ${labelOf(row, choice)}${mode}`;
    const hunks = patch?.hunks.flatMap((hunk) => [`@@ line ${hunk.oldStart}`, ...hunk.lines.slice(0, MAX_DIFF_LINES)]);
    const body = hunks?.map((line) => paint(stripControlChars(line.replace(/\r$/, lineEnd)))) ?? [
      "It is not text, or too long to show.",
    ];
    lines.push("", theme?.bold(title) ?? title, ...body.slice(0, MAX_DIFF_LINES));
  }
  return lines.join("\n");
}

async function textOf(version: Version | undefined, contents: Contents): Promise<string | undefined> {
  if (!version || version.kind === "folder") return "";
  if (version.kind === "link") return `a link to ${showPath(version.content ?? "")}\n`;
  const bytes = version.content && version.size <= MAX_DIFF_BYTES ? await contents.read(version.content) : undefined;
  return bytes && !bytes.includes(0) ? bytes.toString() : undefined;
}
