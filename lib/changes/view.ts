// What pages receive. Browser code imports these types.

export type ChangeKind = "modified" | "added" | "deleted" | "renamed" | "untracked" | "conflicted";

export interface Change {
  /** Relative to the tree's folder, with `/` between its parts. */
  path: string;
  kind: ChangeKind;
  /** The old path of a renamed file. */
  from?: string;
}

export interface Status {
  /** Absent on a detached HEAD. */
  branch?: string;
  /** Absent before the first commit. */
  head?: string;
  /** The working tree against HEAD, staged or not, by path. */
  changes: Change[];
  /** Ignored files and folders, but not what those folders hold. */
  ignored: string[];
}

export interface DiffLine {
  kind: "same" | "added" | "removed";
  /** Its number in the old file and in the new. */
  before?: number;
  after?: number;
  /** Safe for `innerHTML`: text, highlighting spans, and `<mark>` around changed words. */
  html: string;
  /** The file ends here without a line break. */
  unterminated?: true;
}

export type FileDiff = { mode?: { before: string; after: string } } & (
  | { kind: "text"; hunks: DiffLine[][]; added: number; removed: number }
  /** A file that Git LFS stores, with its size in bytes on each side that has it. */
  | { kind: "lfs"; before?: number; after?: number }
  | { kind: "binary" }
  | { kind: "huge" }
);
