import { existsSync } from "node:fs";
import type { SessionManager, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { movedToDir, movedToFile, redirectedStart } from "../../lib/conversation/identity.ts";
import { stayHere } from "../../lib/conversation/stay.ts";
import { openSession, refile } from "../../lib/pi/session-file.ts";
import type { Position } from "./position.ts";
import { inheritTrust } from "./trust.ts";

const MAX_FILES = 1000;

/** Switches to the file in which a resumed conversation went on. Returns whether this session was replaced. */
export async function followToFile(position: Position, event: SessionStartEvent): Promise<boolean> {
  const { session, notices } = position.extension;
  const { sessionManager, cwd } = session.ctx;
  let last: SessionManager | undefined;
  let next = movedToFile(sessionManager);
  for (let files = 0; next && existsSync(next) && files < MAX_FILES; files++) {
    last = openSession(next, sessionManager);
    next = movedToFile(last);
  }
  if (next)
    notices.notify(`This conversation went on in ${next}, which is gone. These are its turns until then.`, "warning");
  if (!last) return false;

  const dir = last.getCwd();
  // Pi cannot open a session whose directory is gone.
  if (existsSync(dir)) await inheritTrust(position, dir, "person");
  else refile(last, cwd);
  const file = last.getSessionFile() ?? "";
  redirectedStart.value = event;
  try {
    const { cancelled } = await position.inCommand((ctx) => ctx.switchSession(file));
    if (cancelled) throw new Error(`This conversation went on in ${dir}, but another extension stopped the way there.`);
    return true;
  } finally {
    redirectedStart.value = undefined;
  }
}

/** Moves a resumed conversation to where it last worked, if that is still there. */
export async function followToDir(position: Position): Promise<void> {
  const { pi, session, notices } = position.extension;
  const { sessionManager, cwd } = session.ctx;
  const dir = movedToDir(sessionManager);
  if (!dir) return;
  if (existsSync(dir)) {
    await inheritTrust(position, dir, "person");
    return position.inCommand((ctx) => session.move(ctx, dir));
  }
  notices.notify(`${dir} is gone, so this conversation goes on here, with all its turns.`, "warning");
  stayHere(pi, session.ctx, `The worktree ${dir} is gone. You now work in ${cwd}.`);
}
