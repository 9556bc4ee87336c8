import type { Question, Scope } from "../ask/question.ts";
import type { Settings } from "../config/settings.ts";
import type { Action } from "./action.ts";

/** Where a shell command runs. */
export interface Placement {
  /**
   * "throwaway" discards every write, and "read-only" refuses them; neither has a network. "open" is outside the
   * sandbox, but without credentials or protected files, and needs no approval.
   */
  in: "sandbox" | "throwaway" | "read-only" | "open" | "host";
  /** Whether there is a working sandbox, wherever this command runs. */
  hasSandbox: boolean;
  /** The protected places that it may write. */
  unlocked: string[];
  /** The protected places that it needs to write in passing. What it changes there is checked. */
  checked: string[];
  /** The paths that it names. Those in `guard.ask.paths` were asked about, so the sandbox lets it read them. */
  named: string[];
  /** Those of them that it is seen to write. */
  written: string[];
  /** What it may use the person's credentials for, such as "git push". */
  credentials: string[];
}

export interface Allow {
  kind: "allow";
  /** A safer form of a shell command, which replaces it. Only a read-only rule gives one. */
  command?: string;
  /** Replaces other arguments. */
  input?: Record<string, unknown>;
  placement?: Placement;
}

export interface Ask {
  kind: "ask";
  question: Question;
  /** Tells the model how to get by without a yes, such as the setting to change. */
  instead: string;
  /** What a yes allows. */
  form?: Allow;
  /** Whether a yes to another call's question has come to cover this one. */
  isGranted?(): boolean | Promise<boolean>;
  /** Remembers the answer. */
  onYes?(scope: Scope): void;
}

export interface Deny {
  kind: "deny";
  /** Why, and what to do instead. */
  reason: string;
  flag?: "credential" | "read-only";
}

export type Verdict = Allow | Ask | Deny;

export interface RuleContext {
  cwd: string;
  settings: Settings;
  /** The call is a command that will run with no network, and with all of its writes discarded. */
  discardsWrites: boolean;
}

/** A rule changes nothing and asks nobody. It runs once for a call, and returns nothing if it has nothing to say. */
export type Rule = (action: Action, context: RuleContext) => Verdict | undefined | Promise<Verdict | undefined>;

/** One extension's say in a call. */
export interface Policy {
  rule: Rule;
  /** What has effects, such as counting the call. It runs before the rule, may refuse, and is left out of a dry run. */
  prepare?(action: Action, context: RuleContext): Promise<Deny | undefined>;
  /** Whether `rule` lets a command run only if it changes nothing, or its writes are discarded. */
  isReadOnly?: boolean;
  /** Runs once the call has passed every rule. If it throws, the call is refused. */
  admitted?(action: Action, verdict: Allow): Promise<void>;
}
