import { type ToolCallEvent, type ToolInfo, VERSION } from "@earendil-works/pi-coding-agent";
import { realLocation } from "../fs/path.ts";
import { absolutePath, existingPath, pathToRead, possiblePaths, withoutMention } from "../fs/tool-path.ts";
import { parseShell, type ShellScript } from "../shell/parse.ts";

/** What a call does, whichever tool does it. Paths are absolute, with symlinks followed. */
export type Effect =
  /** `deep` reads every file below them too. */
  | { kind: "read"; paths: string[]; deep?: boolean }
  | { kind: "write"; paths: string[] }
  | { kind: "run"; script: ShellScript }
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
  describe?(input: Record<string, unknown>, cwd: string, callId: string): Effect;
}

export interface Surroundings {
  cwd: string;
  planFile: string | undefined;
  ownTools: ReadonlyMap<string, OwnTool>;
}

type Described = Effect & Pick<Action, "named" | "opens">;
type Describe = (input: Record<string, unknown>, around: Surroundings) => Described;

function fileTool(find: typeof absolutePath, effect: (paths: string[], around: Surroundings) => Effect): Describe {
  return (input, around) => {
    const written = String(input.path ?? ".");
    // There the person's prompts mark each file with an @, which the model repeats.
    const named = find(VERSION.startsWith("1.10.") ? withoutMention(written, around.cwd) : written, around.cwd);
    const opens = realLocation(named);
    return { ...effect([opens], around), named: [named], opens };
  };
}

const reads = fileTool(pathToRead, (paths) => ({ kind: "read", paths }));

/** Pi's own tools, by source path: MCP tools are `builtin` too, and a package may take over a name. */
const BUILT_IN: Readonly<Record<string, Describe>> = {
  "builtin:read": reads,
  "builtin:grep": fileTool(pathToRead, (paths) => ({ kind: "read", paths, deep: true })),
  "builtin:find": reads,
  "builtin:ls": reads,
  "builtin:write": fileTool(absolutePath, (paths) => ({ kind: "write", paths })),
  // The plan file's own path is not resolved, so a symlink put in its place does not match.
  "builtin:edit": fileTool(existingPath, (paths, { planFile }) =>
    paths[0] === planFile ? { kind: "plan" } : { kind: "write", paths },
  ),
  "builtin:bash": (input) => ({ kind: "run", script: parseShell(String(input.command)) }),
  "builtin:codemode": () => ({ kind: "dispatch" }),
  "builtin:tool-search": () => ({ kind: "dispatch" }),
};

export function describeCall(event: ToolCallEvent, info: ToolInfo | undefined, around: Surroundings): Action {
  const input: Record<string, unknown> = { ...event.input };
  const call = { tool: event.toolName, id: event.toolCallId, input, info };
  const source = info?.sourceInfo.path ?? "";
  const own = around.ownTools.get(call.tool);
  const isOwn = own?.source === source;
  const path = typeof input.path === "string" ? input.path : undefined;
  if (isOwn && own.describe) {
    return { ...call, ...own.describe(input, around.cwd, call.id), named: path ? [pathToRead(path, around.cwd)] : [] };
  }
  const builtIn = BUILT_IN[isOwn ? `builtin:${call.tool}` : source];
  if (builtIn) return { ...call, ...builtIn(input, around) };
  const named = path === undefined ? [] : possiblePaths(path, around.cwd);
  return { ...call, kind: "foreign", readOnlyHint: info?.annotations?.readOnlyHint === true, named };
}
