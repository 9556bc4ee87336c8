import type { ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { processState } from "../runtime/process-state.ts";

/** The entry with which a session takes over a conversation. */
export const MOVED_HERE = "belay-moved-here";
/** The entry that is left in the session that it came from. */
export const MOVED_TO = "belay-moved-to";

/** The event that began a resume, while that is being led on to the session where the conversation went on. */
export const resumedBy = processState<SessionStartEvent>("resumedBy");

export interface Moved {
  /** The session that the entry is about. A fork copies the entry, and is another conversation. */
  session: string;
  conversation: string;
  /** The other session's file. */
  file: string | undefined;
}

type Session = ExtensionContext["sessionManager"];

export function conversationOf(session: Session): string {
  return noteIn(session, MOVED_HERE)?.conversation ?? session.getSessionId();
}

/** The file in which the conversation went on, unless it has gone on here too. */
export function movedTo(session: Session): string | undefined {
  const last = session
    .getEntries()
    .findLast((entry) => entry.type === "message" || (entry.type === "custom" && entry.customType === MOVED_TO));
  return last?.type === "custom" ? noteIn(session, MOVED_TO)?.file : undefined;
}

function noteIn(session: Session, type: string): Moved | undefined {
  return session
    .getEntries()
    .flatMap((entry) => (entry.type === "custom" && entry.customType === type ? [entry.data as Moved] : []))
    .findLast((note) => note.session === session.getSessionId());
}
