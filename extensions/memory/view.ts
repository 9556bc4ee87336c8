// Types only, so that the browser code can share them.

export type Scope = "project" | "global";

export interface Change {
  id: number;
  at: number;
  scope: Scope;
  action: "add" | "update" | "forget" | "undo";
  /** The note before and after. */
  was: string | null;
  now: string | null;
  conversation: string;
  /** The name of the Pi session or client. */
  by: string;
  isPerson: boolean;
  /** The outside content that had been read by then. Null where that is not known. */
  sources: string[] | null;
  undone: boolean;
  /** An undo was tried, and found that the file had changed since. */
  overtaken: boolean;
}

interface NoteView {
  id: string;
  text: string;
  heading: string;
  /** Whether a conversation that starts now is given it. */
  injected: boolean;
}

export interface Overview {
  command: string;
  files: { scope: Scope; path: string; total: number; notes: NoteView[]; problem?: string }[];
  history: Change[];
  budget: number;
  /** The exact text that this conversation was given, later changes included, and that a new one would be. */
  injected: { here: string | null; next: string | null };
}
