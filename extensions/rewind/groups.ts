import { toText } from "../../lib/fs/byte-path.ts";
import { sanitizeLine } from "../../lib/text/format.ts";
import type { Row } from "./plan.ts";

export interface Group {
  /** With its slash, or empty for the top. */
  folder: string;
  rows: Row[];
}

/** Gathers rows of one kind by their folders, as deep down as leaves at most `most` groups, or else at the top. */
export function groupRows(rows: Row[], kindOf: (row: Row) => string, most: number): Group[] {
  const cutAt = (depth: number): Group[] => {
    const groups = Map.groupBy(rows, (row) => JSON.stringify([kindOf(row), row.path.split("/").slice(0, depth)]));
    return [...groups.values()].map((each) => ({ folder: commonFolder(each), rows: each }));
  };
  const deepest = rows.reduce((depth, { path }) => Math.max(depth, path.split("/").length), 0);
  let groups = cutAt(0);
  for (let depth = 1; depth <= deepest; depth++) {
    const finer = cutAt(depth);
    if (finer.length > most) break;
    groups = finer;
  }
  return groups;
}

function commonFolder(rows: Row[]): string {
  let names = rows[0]?.path.split("/").slice(0, -1) ?? [];
  for (const { path } of rows)
    while (names.length > 0 && !path.startsWith(`${names.join("/")}/`)) names = names.slice(0, -1);
  return sanitizeLine(toText(names.map((name) => `${name}/`).join("")), 200);
}
