import { lstatSync } from "node:fs";
import type { ToolCallEvent, ToolInfo } from "@earendil-works/pi-coding-agent";
import { hasEntry } from "../fs/letter-case.ts";
import { realLocation } from "../fs/path.ts";
import { absolutePath, existingPath, pathToRead, possiblePaths, spellings, withoutMention } from "../fs/tool-path.ts";
import type { Locator } from "../hub/offers.ts";
import { DROPS_MENTION, literalPath } from "../pi/file-tools.ts";
import { analyzeScript } from "../shell/analysis.ts";
import { messageOf, stripControlChars } from "../text/format.ts";
import type { Action, Effect, OwnTool } from "./action.ts";

export interface CallContext {
  cwd: string;
  planFile: string | undefined;
  ownTools: ReadonlyMap<string, OwnTool>;
  /** Where a path leads for a command, which has a /tmp of its own. Absent where that is where it leads for Pi. */
  locate?: Locator;
}

type Described = Effect & Pick<Action, "named" | "opens">;
type Describe = (input: Record<string, unknown>, context: CallContext) => Described;

function fileTool(find: typeof absolutePath, effect: (paths: string[], context: CallContext) => Effect): Describe {
  return (input, context) => {
    const written = String(input.path ?? ".");
    const named = find(DROPS_MENTION ? withoutMention(written, context.cwd) : written, context.cwd);
    const opens = context.locate?.(named, find === pathToRead) ?? realLocation(named);
    return { ...effect([opens], context), named: [named], opens };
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
  "builtin:bash": (input, { cwd }) => ({ kind: "run", script: analyzeScript(String(input.command), cwd) }),
  "builtin:codemode": () => ({ kind: "dispatch" }),
  "builtin:tool-search": () => ({ kind: "dispatch" }),
};

export function describeCall(event: ToolCallEvent, info: ToolInfo | undefined, context: CallContext): Action {
  const input: Record<string, unknown> = { ...event.input };
  const call = { tool: event.toolName, id: event.toolCallId, input, info };
  const source = info?.sourceInfo.path ?? "";
  const own = context.ownTools.get(call.tool);
  const isOwn = own?.source === source;
  const path = typeof input.path === "string" ? input.path : undefined;
  if (isOwn && own.describe) {
    const effect = own.describe(input, context.cwd);
    const named = path ? [pathToRead(path, context.cwd)] : [];
    const { locate } = context;
    if (effect.kind === "read" && path && locate) effect.paths = named.map((each) => locate(each, true));
    return { ...call, ...effect, named };
  }
  const builtIn = BUILT_IN[isOwn ? `builtin:${call.tool}` : source];
  if (builtIn) return { ...call, ...builtIn(input, context) };
  const named = path === undefined ? [] : possiblePaths(path, context.cwd);
  return { ...call, kind: "foreign", readOnlyHint: info?.annotations?.readOnlyHint === true, named };
}

/**
 * How Pi reads a path differs between its releases, so a file tool gets the file that was judged and nothing to
 * interpret. Returns the error for a missing file, since Pi would open one of a similar name, which nobody has judged.
 * `earlier` holds the calls before it in the same reply, one of which may be about to write the file.
 */
export function pinPath(
  { tool, opens }: Action,
  input: Record<string, unknown>,
  earlier: Action[],
): string | undefined {
  if (!opens) return undefined;
  input.path = literalPath(opens);
  try {
    if (tool !== "write") lstatSync(opens);
    return undefined;
  } catch (error) {
    const isComing = earlier.some((action) => action.tool === "write" && action.opens === opens);
    if (isComing && !spellings(opens).some(hasEntry)) return undefined;
    return stripControlChars(messageOf(error).replace(", lstat '", ": '"));
  }
}
