import { checkoutsBelow } from "../../lib/git/below.ts";
import { findCheckout, isBare, recordCheckout, unprovenGitDir } from "../../lib/git/checkout.ts";
import { sanitizeLine } from "../../lib/text/format.ts";
import type { Position } from "./position.ts";

const MAX_NAMED = 8;

/** Asks whether a separate git folder is this checkout's, where only the checkout's own `.git` file says so. */
export async function confirmGitDir(position: Position): Promise<void> {
  const { top, extension } = position;
  const gitDir = top && unprovenGitDir(top);
  if (!top || !gitDir) return;
  const reply = await extension.asker.ask({
    title: "Is that this checkout's repository?",
    detail: `${top}/.git leads to ${gitDir}. A command of the agent's can write such a file, so say yes only if you set this up. The agent can then commit there.`,
  });
  if (reply.answer !== "yes") return;
  recordCheckout(gitDir, top);
  position.refresh();
}

/** Why the conversation's folder has no repository to work with, and what to do. */
export function whyNoRepository({ extension, command, diffCommand }: Position): string {
  const { cwd } = extension.session.ctx;
  const checkout = findCheckout(cwd);
  if (checkout?.git) return `This repository is newer than this Pi session. Ask the user to run ${command.name} enter.`;
  const unproven = checkout && unprovenGitDir(checkout.top);
  if (unproven) {
    return `This checkout's .git leads to ${sanitizeLine(unproven)}, which is not known to be its repository. ${diffCommand} asks the user to confirm that.`;
  }
  if (checkout) {
    return `This checkout's .git does not lead to its repository, as happens after a move. Run ${command.name} list in the main checkout, which mends that, or git worktree repair <this folder> there.`;
  }
  if (isBare(cwd)) return "This is a bare repository. Start Pi in one of its worktrees, which git worktree add makes.";
  const below = checkoutsBelow(cwd);
  if (below.length === 0) return "This folder is not in a git repository. Make one with git init, and commit.";
  const named = sanitizeLine(below.slice(0, MAX_NAMED).join(", ")) + (below.length > MAX_NAMED ? " and more" : "");
  return `This folder is not a git repository, but holds some: ${named}. Start Pi in one of them to use worktrees. ${diffCommand} reviews them from here.`;
}
