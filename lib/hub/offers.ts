import type { Question, Reply } from "../ask.ts";
import type { Action } from "../policy/action.ts";
import type { Allow, Deny } from "../policy/gate.ts";

/** Something that was decided. A verdict has no `action` where the call could not be described. */
export type Decided =
  | { type: "verdict"; tool: string; input: Record<string, unknown>; action?: Action; verdict: Allow | Deny }
  | { type: "question"; question: Question; reply: Reply };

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
    /** The last word on a shell command that the rules allow: the form in which it runs, or a refusal. */
    confine(action: Action & { kind: "run" }, allowed: Allow): Promise<Allow | Deny>;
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
