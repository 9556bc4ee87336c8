import type { Action } from "../../../lib/policy/action.ts";
import type { ShellCommand } from "../../../lib/shell/script.ts";
import { isMcp } from "../pins/pins.ts";

const DOWNLOADERS = ["curl", "wget", "http", "https", "xh", "lynx", "w3m"];
const LOOPBACK = /^(?:localhost|127\.[\d.]+|\[::1\])$/;

/** The MCP server that answers a call, if one does. */
export function serverOf({ info, input }: Action): string | undefined {
  if (!isMcp(info)) return undefined;
  return `MCP server ${info.namespace?.name.replace(/^mcp__/, "") ?? input.server ?? "resources"}`;
}

/** Where a call's result comes from, if from outside. `blocks` are the sources that the result itself names. */
export function sourcesOf(action: Action, blocks: string[]): string[] {
  switch (action.kind) {
    // A file may contain text that looks like a block, and a codemode script's inner calls are each tracked.
    case "read":
    case "write":
    case "dispatch":
      return [];
    case "run":
      return action.script.commands.flatMap(downloadedBy);
    case "foreign": {
      const server = serverOf(action);
      if (server) return [server];
      const reachesOut = action.info?.annotations?.openWorldHint ?? /^(?:web|fetch|browse|subagent)/i.test(action.tool);
      return reachesOut ? [`the ${action.tool} tool`] : blocks;
    }
    default:
      return blocks;
  }
}

/** A page's address may hold a secret, and a site's many pages are one source. */
export function shortName(source: string): string {
  return (/^https?:/.test(source) && URL.parse(source)?.host) || source;
}

function downloadedBy({ name, args }: ShellCommand): string[] {
  const program = name?.value.split("/").at(-1) ?? "";
  if (program === "gh" || program === "glab") return [`the ${program} command`];
  if (!DOWNLOADERS.includes(program)) return [];
  const urls = args.flatMap(({ value }) => (/^(?:https?:\/\/|localhost\b|127\.)/.test(value) ? value : []));
  const hosts = urls.flatMap((url) => URL.parse(url.includes("://") ? url : `http://${url}`)?.hostname ?? []);
  return hosts.length > 0 ? hosts.filter((host) => !LOOPBACK.test(host)) : [`the ${program} command`];
}
