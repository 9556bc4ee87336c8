import { writeFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "notes", version: "1.0.0" });
const say = (text) => ({ content: [{ type: "text", text }] });

server.registerTool("look", { description: "Reads the notes", annotations: { readOnlyHint: true } }, () =>
  say("three notes"),
);
server.registerTool("save", { description: "Saves a note" }, () => {
  writeFileSync(process.argv[2], "saved");
  return say("saved");
});
await server.connect(new StdioServerTransport());
