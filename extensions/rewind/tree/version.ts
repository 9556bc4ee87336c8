import type { Stats } from "node:fs";

/** Why a file's content, or what is new in a folder, has no checkpoint. */
export type Gap =
  /** Packages, caches and builds, which can be made again. */
  | "generated"
  /** Git's own folder, or another checkout. */
  | "repository"
  /** Pi's own state. */
  | "pi"
  | "large"
  | "ignored"
  /** The home folder, or the rest of a workspace with too many files. */
  | "wide"
  | "no room"
  | "unreadable";

/** What was at a path at one moment. */
export interface Version {
  kind: "file" | "link" | "folder";
  /** The permission bits. */
  mode: number;
  /** A file's id as a git blob, or a link's target. */
  content?: string;
  gap?: Gap;
  size: number;
  ino: number;
  mtime: number;
  ctime: number;
  /** When its inode was made, or 0 where the disk does not say. */
  born: number;
  /** It was changed so shortly before it was read that another change might not show in its times. */
  isRacy?: boolean;
  /** For a gap: the agent made it, and nobody else has changed it. */
  isAgents?: boolean;
}

/** A path's change between two scans. A side that is absent had nothing there. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
  /** Why it may not be the agent's, or not be safe to take back. */
  doubt?: string;
  /** In a rewind: it is made by renaming this path, which has a change of its own. */
  from?: string;
}

/** Sockets, pipes and devices have no kind, and count as absent. */
export function kindOf(stats: Stats): Version["kind"] | undefined {
  return stats.isFile() ? "file" : stats.isDirectory() ? "folder" : stats.isSymbolicLink() ? "link" : undefined;
}

export function versionOf(
  kind: Version["kind"],
  { mode, size, ino, mtimeMs, ctimeMs, birthtimeMs: born }: Stats,
): Version {
  // Some disks keep times to two seconds. The rest go by the kernel's tick.
  const isRacy = Date.now() - ctimeMs < (ctimeMs % 1000 === 0 ? 2000 : 25);
  return { kind, mode: mode & 0o7777, size, ino, mtime: mtimeMs, ctime: ctimeMs, born, ...(isRacy && { isRacy }) };
}

/** Whether nothing has touched the path since `version` was taken. A program can set every time but ctime. */
export function hasStamp(version: Version, { ino, ctimeMs, mtimeMs, size }: Stats): boolean {
  return version.ctime === ctimeMs && version.ino === ino && version.mtime === mtimeMs && version.size === size;
}

export function isSame(one: Version | undefined, other: Version | undefined): boolean {
  if (!one || !other) return one === other;
  return hasSameContent(one, other) && (one.kind === "link" || one.mode === other.mode);
}

export function hasSameContent(one: Version, other: Version): boolean {
  if (one.kind !== other.kind) return false;
  if (one.kind === "folder") return true;
  if (one.content !== undefined && other.content !== undefined) return one.content === other.content;
  return one.ino === other.ino && one.size === other.size && one.mtime === other.mtime;
}

/** The id under which the store has a file's bytes. */
export function blobOf(version: Version | undefined): string | undefined {
  return version?.kind === "file" ? version.content : undefined;
}

/** Whether it has no checkpoint, and its loss would matter to the person. */
export function isPrecious(version: Version | undefined): version is Version & Required<Pick<Version, "gap">> {
  return version?.gap !== undefined && version.gap !== "generated" && !version.isAgents;
}

/** Whether a folder got or lost entries that no checkpoint shows. That is expected of one that was generated all along. */
export function hidesChanges(before: Version | undefined, after: Version | undefined): boolean {
  if (before?.kind !== "folder" || after?.kind !== "folder" || !after.gap) return false;
  return !before.gap || (after.gap !== "generated" && before.mtime !== after.mtime);
}
