import type { Theme } from "@earendil-works/pi-coding-agent";
import { structuredPatch } from "diff";
import { count, stripControlChars } from "../../lib/text/format.ts";
import { showPath } from "./gaps.ts";
import { type Choice, type Plan, type Row, shownRows } from "./plan.ts";
import { verbOf } from "./report.ts";
import type { Contents } from "./store/contents.ts";
import type { Version } from "./tree/version.ts";

const MAX_ROWS = 20;
const MAX_DIFF_BYTES = 2 ** 20;
const MAX_DIFF_LINES = 2000;
const KEEP = "keep as it is";

/** What a choice does to a row's file, in the words of a menu. */
export function labelOf({ path, now, isConflict }: Row, choice: Choice | undefined): string {
  if (!choice) return KEEP;
  const verb = verbOf({ path, before: now, after: choice.version });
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

export function nameOfRow({ path, now, choices }: Row): string {
  return showPath(path, choices.at(-1)?.version ?? now);
}

/** What needs a second look comes first, since a long list is cut. */
export function listRows(plan: Plan, undecided: ReadonlySet<Row>): string[] {
  const rank = (row: Row): number => (noteOn(row) ? 0 : row.chosen ? (row.chosen.version ? 3 : 2) : 1);
  const rows = shownRows(plan).toSorted((one, other) => rank(one) - rank(other));
  const verb = (row: Row): string => {
    if (undecided.has(row)) return "ask";
    return row.chosen ? verbOf({ path: row.path, before: row.now, after: row.chosen.version }) : "keep";
  };
  const lines = rows.slice(0, MAX_ROWS).map((row) => {
    const note = row.isConflict && row.chosen && !undecided.has(row) ? labelOf(row, row.chosen) : noteOn(row);
    return `  ${verb(row).padEnd(8)}  ${nameOfRow(row)}${note ? `  (${note})` : ""}`;
  });
  const rest = [...Map.groupBy(rows.slice(MAX_ROWS), verb)].map(
    ([what, each]) => `${each.length.toLocaleString("en-US")} to ${what}`,
  );
  return rest.length > 0 ? [...lines, `  and ${rest.join(", ")}`] : lines;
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
    const [now, then] = [await textOf(row.now, contents), await textOf(choice?.version, contents)];
    const patch =
      now === undefined || then === undefined
        ? undefined
        : structuredPatch("", "", now, then, "", "", { timeout: 500 });
    const title = `${nameOfRow(row)}: ${labelOf(row, choice)}`;
    const hunks = patch?.hunks.flatMap((hunk) => [`@@ line ${hunk.oldStart}`, ...hunk.lines.slice(0, MAX_DIFF_LINES)]);
    const body = hunks?.map((line) => paint(stripControlChars(line.replace(/\r$/, "")))) ?? [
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
