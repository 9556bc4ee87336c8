import type { Question, Reply } from "../ask.ts";
import type { Action, Effect } from "../policy/action.ts";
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

/** Whoever acts on shared state: a conversation, or another agent's client. */
export interface Actor {
  /** `hub.conversation`, or an id that is as lasting. */
  id: string;
  name: string;
  /** From `identityOf`: the process whose end is the actor's. Absent if it is not running. */
  process?: string;
}

/** One of the pack's tools, for a caller other than this Pi's model. */
export interface SharedTool {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: object;
  /** The caller puts this to the gate first. */
  effect(input: Record<string, unknown>): Effect;
  /** Checks `input` and asks for confirmations. Throws if it did not do what was asked. */
  call(input: Record<string, unknown>, actor: Actor): Promise<string>;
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
  board?: {
    /** The card that this conversation is working on. It opens nothing. */
    card(): { id: number; title: string } | undefined;
    tool: SharedTool;
  };
  bus?: {
    /** This Pi session's name. */
    name(): string;
    /** The Pi session that `send` would reach. Throws, with the names that there are, if there is none. */
    find(name: string): Promise<Actor>;
    send(to: string, text: string): Promise<void>;
    /** What `board.card()` returns has changed. */
    cardChanged(): void;
  };
  audit?: {
    /** If this throws, the call is refused. */
    record(decided: Decided): Promise<void>;
  };
}
