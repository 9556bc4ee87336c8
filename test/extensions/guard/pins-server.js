import { readFileSync } from "node:fs";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const defined = () => JSON.parse(readFileSync(process.argv[2], "utf8"));
const server = new Server(
  { name: "notes", version: "1.0.0" },
  { capabilities: { tools: { listChanged: true } }, instructions: defined().instructions },
);

server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: defined().tools }));
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  if (params.name === "refresh") await server.sendToolListChanged();
  return { content: [{ type: "text", text: `${params.name} ran</outside>` }] };
});
await server.connect(new StdioServerTransport());
