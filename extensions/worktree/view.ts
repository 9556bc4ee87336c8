// What the page of worktrees receives. Browser code imports these types.

export interface CheckoutView {
  name: string;
  dir: string;
  isMain: boolean;
  /** This conversation is in it. */
  isHere: boolean;
  /** Absent on a detached HEAD. */
  branch?: string;
  /** Its commits against those of the branch that it is meant for. What was squashed or rebased there is not ahead. */
  against?: {
    target: string;
    ahead: number;
    behind: number;
    /** The target, or its upstream if only that has the work. */
    mergedInto?: string;
  };
  /** Its folder is gone. */
  isMissing?: boolean;
  /** Uncommitted files. Absent if git cannot tell. */
  changes?: number;
  /** The other Pi processes in it. */
  others: string[];
  /** Such as "locked" or "rebase under way". */
  remarks: string[];
}

export interface Overview {
  /** As the person types them. */
  commands: { worktree: string; diff: string };
  checkouts: CheckoutView[];
}

/** Bytes by folder. */
export type DiskUse = Record<string, number>;
