import { existsSync } from "node:fs";
import { findCheckout, linkedCheckouts, mainCheckout } from "../../lib/git/checkout.ts";
import { branchIn } from "../../lib/git/refs.ts";
import { type LinkedWorktree, linkedAt } from "./linked.ts";
import type { Position } from "./position.ts";

/** Where leaving a worktree leads. */
export interface Home {
  top: string;
  /** Present where that is a worktree too, as every checkout of a bare repository is. */
  worktree?: LinkedWorktree;
}

/**
 * The main checkout. A bare repository has none, so there it is where the conversation began, or else the checkout of the
 * branch that this worktree is meant for.
 */
export function homeOf({ common, top: here, worktree, extension }: Position): Home | undefined {
  if (!common) return undefined;
  const main = mainCheckout(common);
  if (main) return { top: main };
  const isOther = (home: Home | undefined): boolean => home !== undefined && home.top !== here;
  const began = [extension.session.ctx.sessionManager.getHeader()?.cwd ?? "", process.cwd()];
  const origin = began.map((dir) => lastingCheckout(common, dir)).find(isOther);
  if (origin) return origin;
  const target = worktree?.made?.target ?? branchIn(common);
  return linkedCheckouts(common)
    .map(({ top }) => lastingCheckout(common, top))
    .find((home) => home && isOther(home) && target !== undefined && branchIn(home.top) === target);
}

/** The checkout of this repository that holds `dir`, unless the pack made it, and so may remove it. */
export function lastingCheckout(common: string, dir: string): Home | undefined {
  const { top, git } = (existsSync(dir) && findCheckout(dir)) || {};
  if (!top || git?.common !== common) return undefined;
  const worktree = git.dir === common ? undefined : linkedAt(top, git.dir);
  return worktree?.made ? undefined : { top, worktree };
}
