// What the diff review's page receives. Browser code imports these types.
import type { Change, FileDiff } from "../../../lib/changes/view.ts";
import type { PostFields } from "../../../lib/review/review.ts";
import type { CommentView, ReviewState } from "../../../lib/review/view.ts";

export interface ChangedFile extends Change {
  /** Absent for a binary or huge file. */
  added?: number;
  removed?: number;
  /** Differs whenever its diff may. */
  version: string;
  /** Why reviewers get none of its lines. */
  withheld?: string;
  /** In a turn: git ignores it. Reviewers do not get it at all while it is withheld. */
  ignored?: boolean;
  /** How it stands to this person's last look. Absent if it is as it was then, and not ticked. */
  look?: "new" | "changed" | "viewed";
  /** The version that they last saw, if it can be compared with that. */
  since?: string;
}

export type FileVersion = Pick<ChangedFile, "path" | "version">;

export interface LastLook {
  at: number;
  /** The files that were in the diff then, and no longer are. */
  gone: string[];
}

/** A revert that can be undone. */
export interface RevertView {
  id: number;
  path: string;
  /** What was taken back, to go before the path. */
  what: string;
  /** The file was new, so it is gone. */
  isRemoval: boolean;
  at: number;
  /** There was a file before it, which can be downloaded. */
  hasCopy: boolean;
}

/** `url` is a `data:` URL. `missing` says why an image cannot be shown. */
export type Image = { url: string; size: number } | { missing: string };

export interface Images {
  version: string;
  before?: Image;
  after?: Image;
}

/** The old file or the new. */
export type Side = "before" | "after";

export interface Lines {
  side: Side;
  start: number;
  end: number;
}

export interface Post extends PostFields {
  path?: string;
  side: Side;
  start?: number;
  end?: number;
  /** The version of the file that the line numbers refer to; by default the current one. */
  version?: string;
}

export interface DiffComment extends CommentView {
  /** Null for a comment on the whole diff, and for a reply. */
  path: string | null;
  /** Where its lines are now. Null for a comment on a whole file, and once they are gone. */
  lines: Lines | null;
}

export interface DiffReviewState extends ReviewState<DiffComment> {
  /** The branch, or the folder's name. */
  title: string;
  /** What it is compared with, in words. */
  base: string;
  /** What a turn began with. For the owner only. */
  prompt?: string;
  files: ChangedFile[];
  /** How many more there are than are listed. */
  unlisted: number;
  /** How many are left out because a merge under way has brought them in. */
  incoming: number;
  /** Absent until this person's first visit. */
  lastLook?: LastLook;
  /** Newest first. Present exactly where this person can revert. */
  reverts?: RevertView[];
  /** Why no files can be shown. */
  failure?: string;
  /** What the owner types to open it again. */
  command: string;
}

export interface VersionedDiff {
  version: string;
  diff: FileDiff;
  /** Its old side is the person's last look, not the base. */
  isSince?: boolean;
}
