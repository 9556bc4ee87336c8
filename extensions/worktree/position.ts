import { statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { hasTrustRequiringProjectResources } from "@earendil-works/pi-coding-agent";
import { realLocation } from "../../lib/fs/path.ts";
import { findCheckout, pointerTarget } from "../../lib/git/checkout.ts";
import type { Command, Extension } from "../../lib/hub/extension.ts";
import type { Hub } from "../../lib/hub/hub.ts";
import { serial } from "../../lib/runtime/serial.ts";
import { sanitizeLine } from "../../lib/text/format.ts";
import { type Linked, linkedAt, occupy } from "./linked.ts";

export const FLAG = "belay-worktree";
export const COMMENTS = "belay-diff-comments";
/** In `hub.kept`: the answer to give when Pi asks whether to trust the folder that a move leads to. */
export const TRUST = "worktree.trust";

/**
 * Where the conversation is. It is read on arrival and not again, so that removing or rewriting `.git` neither lifts
 * the worktree's bounds nor bars the way back.
 */
export class Position {
  readonly extension: Extension;
  readonly hub: Hub;
  readonly command: Command;
  /** `/diff`, as the person types it. */
  readonly diffCommand: string;
  /** Changes to the repository's worktrees go one at a time. */
  readonly inTurn = serial();
  /** Set-up commands that the person has approved for this conversation. */
  readonly approved = new Set<string>();

  /** The top of this checkout, and the repository's git folder. */
  top: string | undefined;
  common: string | undefined;
  worktree: Linked | undefined;
  /** The working directory, from `top`. */
  below = "";
  /** Whether Pi has had reason to decide about this folder's trust. */
  vetted = false;
  /** The model has asked for a move, which comes when its turn ends. */
  leaving = false;
  /** Hears that the worktree in `dir` was removed. */
  onRemoved: ((dir: string) => void) | undefined;
  /** How many comments on the checkout in `dir` are open and unsent. */
  openComments: ((dir: string) => number) | undefined;
  #vacate: (() => void) | undefined;

  constructor(extension: Extension, command: Command, diffCommand: string) {
    this.extension = extension;
    this.hub = extension.hub;
    this.command = command;
    this.diffCommand = diffCommand;
    this.look();
    this.hub.onMove(() => this.look());
    this.hub.onEnd(() => this.#vacate?.());
  }

  look(): void {
    const { hub, extension } = this;
    const { top, git } = findCheckout(hub.ctx.cwd) ?? {};
    this.#vacate?.();
    this.#vacate = undefined;
    this.top = top;
    this.common = git?.common;
    this.worktree = top && git && git.dir !== git.common ? linkedAt(top, git.dir) : undefined;
    this.below = top ? relative(top, realLocation(hub.ctx.cwd)) : "";
    this.vetted = hasTrustRequiringProjectResources(hub.ctx.cwd);
    hub.setStatus("worktree", this.worktree && `worktree ${sanitizeLine(this.worktree.name, 28)}`);
    if (top && !git && isWorktreePointer(join(top, ".git"))) {
      hub.warnOnce(
        `This worktree has lost its link to its repository, as happens after a move, so the project's board, notes and plans are not here. In the main checkout, run git worktree repair ${top}, then /reload.`,
      );
    }
    if (!this.worktree) return;
    const who = hub.inherited.subagent ? `subagent ${hub.inherited.subagent}` : extension.pi.getSessionName();
    try {
      this.#vacate = occupy(this.worktree, who ?? "Pi");
    } catch (error) {
      hub.warnOnce(`Other Pi sessions cannot see that this worktree is in use: ${(error as Error).message}`);
    }
  }
}

function isWorktreePointer(path: string): boolean {
  return statSync(path).isFile() && basename(dirname(pointerTarget(path) ?? "")) === "worktrees";
}
