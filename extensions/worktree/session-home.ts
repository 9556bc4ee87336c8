import { existsSync } from "node:fs";
import { findCheckout, mainCheckout } from "../../lib/git/checkout.ts";
import { refile } from "../../lib/pi/session-file.ts";
import type { Position } from "./position.ts";

// A conversation's file belongs with the main checkout's sessions, since that checkout outlives every worktree.

/** Before a move, for a conversation that began in a worktree. */
export function fileUnderMain(position: Position): void {
  const { sessionManager } = position.extension.session.ctx;
  const main = position.common && mainCheckout(position.common);
  if (main && !isIn(main, sessionManager.getHeader()?.cwd ?? "")) refile(sessionManager, position.sameFolderIn(main));
}

/** After `/new` or `/fork` in a worktree. If Pi was started in this worktree, it will be continued there, and so stays. */
export function fileNewSession(position: Position): void {
  const { pi, session } = position.extension;
  const main = position.common && mainCheckout(position.common);
  if (!main || isIn(position.top ?? "", process.cwd())) return;
  const home = isIn(main, process.cwd()) ? process.cwd() : position.sameFolderIn(main);
  const file = (): void => {
    const { sessionManager } = session.ctx;
    if (!isIn(main, sessionManager.getHeader()?.cwd ?? "")) refile(sessionManager, home, { isNew: true });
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

function isIn(checkout: string, dir: string): boolean {
  return existsSync(dir) && findCheckout(dir)?.top === checkout;
}
