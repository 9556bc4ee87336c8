import { count } from "../../../lib/text/format.ts";
import { fieldsOf, type Git } from "../git.ts";
import { some } from "../repository.ts";

/** How many names a question lists of one kind. */
export const LISTED = 12;
const KINDS = ["deleted", "added", "changed", "renamed"] as const;
const BY_STATUS: Readonly<Record<string, FileChange["kind"]>> = { A: "added", D: "deleted", R: "renamed" };

export interface FileChange {
  kind: (typeof KINDS)[number];
  path: string;
  /** A renamed file's old path. */
  from?: string;
}

export async function changesBetween(git: Git, from: string, to: string): Promise<FileChange[]> {
  const fields = fieldsOf(await git("diff-tree", "-r", "-z", "-M", "--name-status", from, to)).values();
  const next = (): string => fields.next().value ?? "";
  const changes: FileChange[] = [];
  for (const status of fields) {
    const kind = BY_STATUS[status.charAt(0)] ?? "changed";
    changes.push(kind === "renamed" ? { kind, from: next(), path: next() } : { kind, path: next() });
  }
  return changes;
}

/** "5 files deleted, 1 changed". */
export function countChanges(changes: FileChange[]): string {
  const parts = byKind(changes).map(
    ([kind, { length }], at) => `${at === 0 ? count(length, "file") : length.toLocaleString("en-US")} ${kind}`,
  );
  return parts.join(", ") || "no file changed";
}

/** A line for each kind, such as "5 deleted: a.ts, b.ts and 3 more". */
export function listChanges(changes: FileChange[], indent = "  "): string {
  const lines = byKind(changes).map(([kind, files]) => {
    const names = files.map(({ path, from }) => (from ? `${from} → ${path}` : path));
    return `${indent}${count(files.length, "file")} ${kind}: ${some(names, LISTED)}`;
  });
  return lines.join("\n") || `${indent}no file changed`;
}

function byKind(changes: FileChange[]): [string, FileChange[]][] {
  return KINDS.map((kind): [string, FileChange[]] => [kind, changes.filter((each) => each.kind === kind)]).filter(
    ([, files]) => files.length > 0,
  );
}
