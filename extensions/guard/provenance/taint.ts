import type { ToolResultMessage } from "@earendil-works/pi-ai";
import type { ToolExecutionEndEvent } from "@earendil-works/pi-coding-agent";
import type { Needs } from "../../../lib/hub/extension.ts";
import type { Action } from "../../../lib/policy/action.ts";
import type { Ask, RuleContext } from "../../../lib/policy/rule.ts";
import { count, outsideBlock, sanitizeLine } from "../../../lib/text/format.ts";
import { detailOf } from "../detail.ts";
import { reveal } from "../pins/hidden.ts";
import { instructionsTouched } from "./instructions.ts";
import { blocksIn, OUTSIDE_ENTRY } from "./outside-content.ts";
import { serverOf, shortName, sourcesOf } from "./source.ts";

const NAMED_SOURCES = 3;
const MAX_SOURCE_CHARS = 100;

type Content = ToolResultMessage["content"];

/** Knows what outside content a conversation has taken in, and asks before that can become a lasting instruction. */
export class Taint {
  readonly #services: Needs<"pi" | "session">;
  readonly #sources: () => string[];
  /** The MCP servers whose words are in the result of each call that is under way. */
  readonly #servers = new Map<string, Set<string>>();
  #known = 0;

  constructor(services: Needs<"pi" | "session">, sources: () => string[]) {
    this.#services = services;
    this.#sources = sources;
  }

  /** The sources that have come in since this was last called. */
  takeNewSources(): string[] {
    const fresh = this.#sources().slice(this.#known);
    this.#known += fresh.length;
    return fresh;
  }

  /** Notes where a result came from, in the session, and returns whether any source is new. */
  noteResult(action: Action, { result, toolCallId, parentToolCallId }: ToolExecutionEndEvent): boolean {
    const server = serverOf(action);
    if (server) {
      const id = parentToolCallId ?? toolCallId;
      this.#servers.set(id, (this.#servers.get(id) ?? new Set<string>()).add(server));
    }
    const named = sourcesOf(action, action.kind === "read" ? [] : blocksIn(result?.content ?? []));
    const sources = new Set(named.map((source) => sanitizeLine(shortName(source), MAX_SOURCE_CHARS)));
    const fresh = [...sources].filter((source) => !this.#sources().includes(source));
    for (const source of fresh) this.#services.pi.appendEntry(OUTSIDE_ENTRY, source);
    return fresh.length > 0;
  }

  /** Wraps an MCP server's text in an outside block. The pack's own tools wrap their results themselves. */
  wrapMcpResult(toolCallId: string, content: Content): Content {
    const servers = this.#servers.get(toolCallId);
    if (!servers) return content;
    this.#servers.delete(toolCallId);
    const source = [...servers].join(", ");
    return content.map((part) => (part.type === "text" ? { ...part, text: outsideBlock(source, part.text) } : part));
  }

  rule(action: Action, { cwd, settings }: RuleContext): Ask | undefined {
    // What this conversation has read says nothing of another agent's client.
    if (settings["guard.level"] === "full" || action.client) return undefined;
    if (action.kind !== "write" && action.kind !== "run" && action.kind !== "coordinate") return undefined;
    const sources = this.#sources();
    if (sources.length === 0) return undefined;
    const { pi, session } = this.#services;
    const loaded = pi
      .getCommands()
      .flatMap(({ source, sourceInfo }) => (source === "extension" ? [] : sourceInfo.path));
    const file = instructionsTouched(action, { cwd, agentDir: session.agentDir, loaded });
    if (!file) return undefined;
    const more = sources.length > NAMED_SOURCES ? ` and ${count(sources.length - NAMED_SOURCES, "other source")}` : "";
    const named = sources.slice(-NAMED_SOURCES).map((source) => sanitizeLine(source, MAX_SOURCE_CHARS));
    return {
      kind: "ask",
      question: {
        title: `Change lasting instructions after reading ${named.join(", ")}${more}?`,
        detail: `Later conversations will follow ${reveal(file)}\n\n${detailOf(action)}`,
      },
      instead: 'Give the user the text to add themselves. Only guard.level "full" does not ask.',
    };
  }
}
