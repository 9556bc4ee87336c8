import type { MessageEndEvent, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { ReadView } from "../../lib/http/read-view.ts";
import type { Extension } from "../../lib/hub/extension.ts";
import { lazy } from "../../lib/runtime/lazy.ts";

export type AgentMessage = MessageEndEvent["message"];

declare module "../../lib/conversation/subagent.ts" {
  interface SubagentContext {
    /** The conversation that its calls are recorded under, and the outside content that it starts with. */
    audit?: { conversation: string; sources: string[] };
  }
}

export interface Subcommand {
  what: string;
  run(rest: string): Promise<void>;
}

/** The session entry that notes a source of outside content. */
export const OUTSIDE = "belay-guard-outside";

/** Sets up the record, the ceilings, provenance and pins, and returns their page and subcommands of `/guard`. */
export function watch(extension: Extension): { page(): Promise<ReadView>; subcommands: Record<string, Subcommand> } {
  const { pi, registry, session, offers, config, gate } = extension;
  const parent = session.subagent?.audit;
  const conversation = (): string => parent?.conversation ?? session.conversation;
  const entries = (): SessionEntry[] => session.ctx.sessionManager.getEntries();

  // Every entry counts, not only those in the model's context: a summary carries on what it was made from.
  const found = new Set<string>();
  let scanned = 0;
  const sources = (): string[] => {
    const all = entries();
    for (const source of [...(parent?.sources ?? []), ...all.slice(scanned).flatMap(sourcesOf)]) found.add(source);
    scanned = all.length;
    return [...found];
  };

  const beginning = { conversation, sources, firstEntry: entries().length };
  const tracker = lazy(async () => new (await import("./record/call-tracker.ts")).CallTracker(extension, beginning));
  const hidden = () => import("./pins/hidden.ts");
  const page = lazy(async () => {
    const { guardPage } = await import("./routes.ts");
    return guardPage(extension, await tracker());
  });

  registry.subagentContext.push(() => ({ audit: { conversation: conversation(), sources: sources() } }));
  offers.provenance = { sources };
  offers.audit = {
    record: async (decided) => (await tracker()).record(decided),
    check: async () => (await (await tracker()).log()).tryAppend(),
  };
  gate.addPolicy(tracker);

  pi.on("tool_execution_start", async (event) => (await tracker()).begin(event));
  // A conversation spends without calling any tool.
  pi.on("turn_start", async ({ turnIndex }) => {
    if (turnIndex === 0 && config.mayBeSet("guard.costPerDay")) await (await tracker()).ceilings.beforeRequest();
  });
  pi.on("context_with_system", async ({ messages }) =>
    messages.some(describesMcp) ? { messages: (await hidden()).cleanDeclarations(messages) } : undefined,
  );

  const record = () => import("./record/commands.ts");
  const pins = () => import("./pins/commands.ts");
  const subcommands: Record<string, Subcommand> = {
    "": { what: "open the timeline of verdicts", run: async () => (await page()).open() },
    "export [file]": {
      what: "write the audit log as JSON Lines",
      run: async (file) => (await record()).exportLog(file, await (await tracker()).log(), extension),
    },
    "verify [file]": {
      what: "check the log's hash chain, or an export's",
      run: async (file) => (await record()).verifyLog(file, await (await tracker()).log(), extension),
    },
    usage: { what: "show the ceilings and their use", run: async () => (await tracker()).ceilings.show() },
    continue: { what: "go on after a ceiling was reached", run: async () => (await tracker()).ceilings.renew() },
    pins: {
      what: "show how MCP tools have changed",
      run: async () => (await pins()).showChanges(await (await tracker()).pins(), extension),
    },
    "accept <tool or all>": {
      what: "unblock a changed MCP tool",
      run: async (tool) => (await pins()).acceptChanges(tool, await tracker(), extension),
    },
  };
  return { page, subcommands };
}

/** The names of the `outsideBlock`s in a message or a result. */
export function blocksIn(content: string | readonly { type: string; text?: string }[]): string[] {
  const texts = typeof content === "string" ? [content] : content.map(({ text }) => text ?? "");
  return texts.flatMap((text) => [...text.matchAll(/<outside source="([^"<\n]*)">\n/g)].map(([, name = ""]) => name));
}

function sourcesOf(entry: SessionEntry): string[] {
  if (entry.type === "custom") return entry.customType === OUTSIDE ? [String(entry.data)] : [];
  if (entry.type === "custom_message") return blocksIn(entry.content);
  return entry.type === "message" && entry.message.role === "user" ? blocksIn(entry.message.content) : [];
}

function describesMcp(message: AgentMessage): boolean {
  if (message.role !== "system") return false;
  const { sections, toolsAdded } = message;
  return Boolean(sections?.mcp_servers ?? sections?.codemode ?? toolsAdded?.some(({ name }) => /^mcp__/.test(name)));
}
