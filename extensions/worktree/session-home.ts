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

/** After `/new` or `/fork` in a worktree, if Pi was started in the main checkout: that is where it will be continued. */
export function fileNewSession({ extension: { pi, session }, common }: Position): void {
  const main = common && mainCheckout(common);
  if (!main || !isIn(main, process.cwd())) return;
  const file = (): void => {
    const { sessionManager } = session.ctx;
    if (!isIn(main, sessionManager.getHeader()?.cwd ?? "")) refile(sessionManager, process.cwd(), { isNew: true });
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
