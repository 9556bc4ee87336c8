import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { AgentMessage } from "./hidden.ts";

/** Removes hidden characters from the MCP declarations in every request to the model. */
export function cleanMcpDeclarations(pi: ExtensionAPI): void {
  pi.on("context_with_system", async ({ messages }) =>
    messages.some(describesMcp) ? { messages: (await import("./hidden.ts")).cleanDeclarations(messages) } : undefined,
  );
}

function describesMcp(message: AgentMessage): boolean {
  if (message.role !== "system") return false;
  const { sections, toolsAdded } = message;
  return Boolean(sections?.mcp_servers ?? sections?.codemode ?? toolsAdded?.some(({ name }) => /^mcp__/.test(name)));
}
