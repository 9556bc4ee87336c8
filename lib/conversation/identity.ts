import type { ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { processState } from "../runtime/process-state.ts";

// The session entries that tell which conversation a session file holds, and where it went.

export const WORKS_IN = "belay-cwd";
export const MOVED_TO = "belay-moved-to";
/** Only read. In 0.1.0 each move made a session with a new id, which took over the conversation with this entry. */
const MOVED_HERE = "belay-moved-here";

/** Why a session was started, while that start is being redirected to the file in which its conversation went on. */
export const redirectedStart = processState<SessionStartEvent>("redirectedStart");

interface About {
  /** A fork copies the entry, but has another id and is another conversation. */
  session: string;
}

export interface WorksIn extends About {
  /** Absent for the directory in the file's header. */
  cwd?: string;
}

export interface MovedTo extends About {
  file: string;
}

type Session = ExtensionContext["sessionManager"];

export function conversationOf(session: Session): string {
  return lastEntry<About & { conversation: string }>(session, MOVED_HERE)?.conversation ?? session.getSessionId();
}

/** The directory that the conversation last moved to, unless the session runs there. */
export function movedToDir(session: Session): string | undefined {
  const cwd = lastEntry<WorksIn>(session, WORKS_IN)?.cwd;
  return cwd === session.getCwd() ? undefined : cwd;
}

/** The file in which the conversation went on, unless it has gone on here too. */
export function movedToFile(session: Session): string | undefined {
  const last = session
    .getEntries()
    .findLast((entry) => entry.type === "message" || (entry.type === "custom" && entry.customType === MOVED_TO));
  return last?.type === "custom" ? lastEntry<MovedTo>(session, MOVED_TO)?.file : undefined;
}

function lastEntry<Data extends About>(session: Session, type: string): Data | undefined {
  return session
    .getEntries()
    .flatMap((entry) => (entry.type === "custom" && entry.customType === type ? [entry.data as Data] : []))
    .findLast((data) => data.session === session.getSessionId());
}
