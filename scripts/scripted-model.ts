import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface Call {
  name: string;
  args: Record<string, unknown>;
}

/** What the model says, and the tools that it calls. A reply without calls ends the turn. */
export interface Reply {
  text?: string;
  calls?: Call[];
}

type Content = string | { text?: string }[] | null | undefined;

export interface ChatMessage {
  role: string;
  content?: Content;
}

export interface ChatRequest {
  messages: ChatMessage[];
  tools?: { function: { name: string } }[];
}

export function call(name: string, args: Call["args"] = {}): Call {
  return { name, args };
}

export function textOf(content: Content): string {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");
}

function stream(response: ServerResponse, { text, calls = [] }: Reply): void {
  const toolCalls = calls.map(({ name, args }, index) => ({
    index,
    id: `call_${crypto.randomUUID().slice(0, 8)}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const delta = { role: "assistant", content: text, tool_calls: calls.length > 0 ? toolCalls : undefined };
  const chunk = {
    choices: [{ index: 0, delta, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }],
    usage: { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 },
  };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
}

/** An OpenAI-compatible endpoint on loopback whose every reply comes from `answer`. */
export async function serveModel(answer: (request: ChatRequest) => Reply | Promise<Reply>) {
  const server = createServer(async (request, response) => {
    try {
      stream(response, await answer((await json(request)) as ChatRequest));
    } catch (error) {
      // Pi shows a 400 at once, where it would retry a 500.
      response.writeHead(400, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: { message: `The model's script failed: ${error}` } }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** The contents of Pi's models.json, and the settings that choose the model in it. */
export function modelFiles(url: string, id: string) {
  return {
    models: { providers: { scripted: { baseUrl: url, api: "openai-completions", apiKey: "none", models: [{ id }] } } },
    settings: { defaultProvider: "scripted", defaultModel: id },
  };
}
