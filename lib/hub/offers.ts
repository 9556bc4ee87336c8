import type { Question, Reply } from "../ask.ts";
import type { Action } from "../policy/action.ts";
import type { Allow, Deny } from "../policy/gate.ts";

/** Something that was decided. A verdict has no `action` where the call could not be described. */
export type Decided =
  | { type: "verdict"; tool: string; input: Record<string, unknown>; action?: Action; verdict: Allow | Deny }
  | { type: "question"; question: Question; reply: Reply };

/** An executable that passes its arguments to a confined program. */
export interface Launcher {
  path: string;
  release(): Promise<void>;
}

/** What one extension offers to the others. When the provider is absent, so is the feature. */
export interface Offers {
  plan?: {
    isOn(): boolean;
    /** The file of the plan being written, if there is one. */
    file(): string | undefined;
  };
  web?: {
    /** The person typed `text`, so a URL in it needs no question. */
    typed(text: string): void;
  };
  sandbox?: {
    /** Hears of each shell command that the rules allow, before it runs. */
    place(action: Action & { kind: "run" }, allowed: Allow): Promise<void>;
    /** Nothing where there is no sandbox. */
    launcher(program: string, writable: string[]): Promise<Launcher | undefined>;
  };
  provenance?: {
    /** Where outside content in this conversation came from, oldest first. */
    sources(): string[];
  };
  audit?: {
    /** If this throws, the call is refused. */
    record(decided: Decided): Promise<void>;
  };
}
