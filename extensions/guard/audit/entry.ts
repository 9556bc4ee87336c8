/** What happened. `detail` is the exact action, or what was found. */
export type AuditEvent =
  | { type: "prompt"; detail: string }
  | {
      type: "verdict";
      verdict: "allow" | "deny";
      tool: string;
      /** Another agent's client that made the call. */
      client?: string;
      /** The action's kind. Absent where the call could not be described. */
      kind?: string;
      detail: string;
      /** The call's arguments, as JSON, where `detail` does not hold them all. */
      input?: string;
      reason?: string;
      flag?: string;
    }
  | { type: "question"; title: string; detail: string; answer: string; scope?: string; reason?: string }
  /** Outside content entered the conversation from the source in `detail`. */
  | { type: "outside"; detail: string }
  /** Suspicious activity, a stopped run, or something that the person changed. */
  | { type: "warning" | "stop" | "change"; detail: string }
  /** Retention removed the entries up to `through`, which had the hash `last`. */
  | { type: "expiry"; through: number; last: string };

export interface Origin {
  conversation: string;
  /** The subagent's name and run, if it happened in one. */
  subagent?: string;
}

export type Entry = AuditEvent & Origin & { seq: number; at: number };

/** Some entries, and the `seq` from which to ask for more. */
export interface EntryPage {
  entries: Entry[];
  through: number;
}

export interface Conversation {
  id: string;
  /** Its first prompt on record. */
  title: string;
  /** Its first and last `seq`. */
  first: number;
  last: number;
  at: number;
  calls: number;
  refused: number;
  warnings: number;
}

/** What the page's `state` route answers. */
export interface Overview {
  current: string;
  days: number;
  conversations: Conversation[];
}
