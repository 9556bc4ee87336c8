import { globSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { Entry } from "../../../extensions/guard/audit/entry.ts";
import { checkout } from "../../../scripts/paths.js";
import { defer } from "../../support/cleanup.ts";
import { call } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";
import type { Scratch } from "../../support/scratch.ts";

type Options = NonNullable<Parameters<typeof startPi>[0]> & { guard?: object; also?: string[] };

export const read = (path: string) => call("read", { path });

/** Options for a Pi with the guard, the extensions in `also`, and no sandbox. */
export function guarded({ guard = {}, also = [], ...options }: Options = {}): Options {
  const entries = ["guard", ...also].flatMap((name) => ["-e", join(checkout, "extensions", name, "index.ts")]);
  const config =
    typeof options.config === "string" ? options.config : { ...options.config, guard: { sandbox: "off", ...guard } };
  return { ...options, packages: [], config, args: [...entries, ...(options.args ?? [])] };
}

export const startGuarded = (options?: Options) => startPi(guarded(options));

/** The repository's database, opened as any program of the person's could. */
export function openDatabase({ agentDir }: Pick<Scratch, "agentDir">): DatabaseSync {
  const [file = ""] = globSync(join(agentDir, "belay", "*", "state.db"));
  const database = new DatabaseSync(file, { timeout: 5000 });
  defer(() => database.close());
  return database;
}

export function entriesOf(scratch: Pick<Scratch, "agentDir">): Entry[] {
  const rows = openDatabase(scratch).prepare("SELECT body FROM audit ORDER BY seq").all();
  return rows.map(({ body }) => JSON.parse(String(body)));
}

/** Configures a real MCP server named "notes", whose tools are whatever `define` last wrote. */
export function serveTools({ root, agentDir }: Scratch, tools: object[], exposure = "direct", instructions = "") {
  const file = join(root, "tools.json");
  const define = (now: object[]) => writeFileSync(file, JSON.stringify({ tools: now, instructions }));
  define(tools);
  const notes = { command: process.execPath, args: [join(import.meta.dirname, "pins-server.js"), file], exposure };
  writeFileSync(join(agentDir, "mcp.json"), JSON.stringify({ mcpServers: { notes } }));
  return define;
}

export function mcpTool(name: string, description: string, properties: object = {}) {
  return { name, description, inputSchema: { type: "object", properties }, annotations: { readOnlyHint: true } };
}
