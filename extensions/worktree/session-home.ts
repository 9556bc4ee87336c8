import { existsSync } from "node:fs";
import { findCheckout, isBare } from "../../lib/git/checkout.ts";
import { refile } from "../../lib/pi/session-file.ts";
import { homeOf, lastingCheckout } from "./home.ts";
import type { Position } from "./position.ts";

// A conversation's file belongs with the main checkout's sessions, since that checkout outlives every worktree.
// In a bare repository, any checkout that the pack did not make will do.

/** Before a move, for a conversation that began in a worktree. */
export function fileUnderMain(position: Position): void {
  const { sessionManager } = position.extension.session.ctx;
  const main = homeOf(position)?.top;
  if (main && !isFiled(position, main)) refile(sessionManager, position.sameFolderIn(main));
}

/** After `/new` or `/fork` in a worktree. If Pi was started in this worktree, it will be continued there, and so stays. */
export function fileNewSession(position: Position): void {
  const { pi, session } = position.extension;
  const main = homeOf(position)?.top;
  if (!main || isIn(position.top ?? "", process.cwd())) return;
  const home = isIn(main, process.cwd()) ? process.cwd() : position.sameFolderIn(main);
  const file = (): void => {
    if (!isFiled(position, main)) refile(session.ctx.sessionManager, home, { isNew: true });
  };
  if (existsSync(session.ctx.sessionManager.getSessionFile() ?? "")) {
    file();
    return;
  }
  // A session that never gets a prompt is to leave no file.
  const stop = pi.on("before_agent_start", () => {
    stop();
    file();
  });
}

function isFiled({ common = "", extension }: Position, main: string): boolean {
  const dir = extension.session.ctx.sessionManager.getHeader()?.cwd ?? "";
  return isBare(common) ? lastingCheckout(common, dir) !== undefined : isIn(main, dir);
}

function isIn(checkout: string, dir: string): boolean {
  return existsSync(dir) && findCheckout(dir)?.top === checkout;
}
