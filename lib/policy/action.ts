import type { ToolInfo } from "@earendil-works/pi-coding-agent";
import type { AnalyzedScript } from "../shell/analysis.ts";

/** What a call does, whichever tool does it. Paths are absolute, with symlinks followed. */
export type Effect =
  /** `deep` reads every file below them too. */
  | { kind: "read"; paths: string[]; deep?: boolean }
  | { kind: "write"; paths: string[] }
  | { kind: "run"; script: AnalyzedScript }
  /** Sends a query to a search provider that the person chose, or that the pack ships with. */
  | { kind: "search"; query: string }
  /** Sends a request to an address that the model chose. */
  | { kind: "fetch"; url: string }
  /** Starts child agents, which are held to the rules that are in force here. */
  | { kind: "delegate" }
  /** Writes the plan file, or works on its review. */
  | { kind: "plan" }
  /** Looks at the pack's own state: cards, Pi sessions, notes, worktrees. */
  | { kind: "consult" }
  /** Changes the pack's own state, or sends a message to another Pi session. Later conversations follow `instructs`. */
  | { kind: "coordinate"; instructs?: string }
  /** Only reaches other tools, and each of those calls is judged by itself. */
  | { kind: "dispatch" }
  /** Another package's tool, of which only its author's word is known. */
  | { kind: "foreign"; readOnlyHint: boolean };

export type Action = Effect & {
  tool: string;
  /** The call's id, and its arguments as the model gave them. */
  id: string;
  input: Readonly<Record<string, unknown>>;
  /** What Pi knows of the tool. */
  info: ToolInfo | undefined;
  /** The name of another agent's client, where the call is not this Pi's model's. */
  client?: string;
  /** What its `path` argument names, with no symlink followed. For another package's tool, all that it may mean. */
  named?: string[];
  /** For one of Pi's file tools: the file that was judged, which the gate hands to the tool as its `path`. */
  opens?: string;
};

export interface OwnTool {
  /** Where Pi says the tool comes from. A name alone proves nothing. */
  source: string;
  /** Absent where it stands in for Pi's tool of that name, and does what that does. */
  describe?(input: Record<string, unknown>, cwd: string): Effect;
}
