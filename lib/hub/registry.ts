import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { ExtensionInfo } from "../config/extension-info.ts";
import type { SubagentContext } from "../conversation/subagent.ts";
import type { OwnTool } from "../policy/action.ts";

export interface CommandDefinition {
  description: string;
  /** Each subcommand with what it does, for completion and `help`. An empty name is the bare command. */
  usage: Record<string, string>;
  run(argument: string, ctx: ExtensionCommandContext): Promise<void>;
  /** For the home page. `url` serves the page if need be, and opens no browser. */
  page?: { title: string; url(): Promise<string> };
}

export interface Command extends CommandDefinition {
  /** As the person types it: `/plan`, or `/belay-plan` where another package holds that. */
  name: string;
  /** Only a command may replace the session. This gets `work` a command's context from anywhere. */
  withContext(work: (ctx: ExtensionCommandContext) => Promise<void>): void;
}

/** What the pack has, and what its extensions have registered. */
export class Registry {
  /** Every extension of the pack, loaded or not, in the order in which they start. */
  extensions: readonly ExtensionInfo[] = [];
  /** The names of those that have started. */
  readonly running = new Set<string>();
  readonly tools = new Map<string, OwnTool>();
  /** By the names that they want. */
  readonly commands = new Map<string, Command>();
  /** The names of our tools and `/commands` that other packages hold, and where those are. */
  readonly clashes = new Map<string, string>();
  /** Each gives one extension's part of what a new subagent is told. */
  readonly subagentContext: (() => Partial<SubagentContext>)[] = [];
}
