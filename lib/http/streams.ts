import type { ServerResponse } from "node:http";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import { Problem } from "../input/problem.ts";
import type { Grant, RouteEnv } from "./envelope.ts";

/** Counted per token, so that no reviewer can crowd out another or the owner. */
const MAX_STREAMS_PER_TOKEN = 8;
const MAX_BACKLOG_BYTES = 4 * 1024 * 1024;
const HEARTBEAT_MS = 20_000;

/** The open server-sent event streams of one mount. */
export class Streams {
  readonly #open = new Map<ServerResponse, Grant>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** Of one token, or of all. */
  count(grantId?: string): number {
    return [...this.#open.values()].filter(({ id }) => id === (grantId ?? id)).length;
  }

  open(c: Context<RouteEnv>): Response {
    const { incoming, outgoing, grant } = c.env;
    const headers = { "Content-Type": "text/event-stream", "X-Accel-Buffering": "no" };
    if (this.count(grant.id) >= MAX_STREAMS_PER_TOKEN) {
      throw new Problem(429, `This link is already open in ${MAX_STREAMS_PER_TOKEN} tabs. Close one.`);
    }
    if (c.req.method === "HEAD" || outgoing.destroyed) return c.body(null, 200, headers);
    outgoing.writeHead(200, headers);
    this.#open.set(outgoing, grant);
    // Keeps tunnels open, and lets a page notice a stream that died silently.
    const heartbeat = setInterval(() => this.#write(outgoing, frame("ping", {})), HEARTBEAT_MS).unref();
    // The socket's event, since Bun 1.3 has none on the response. A stream is the last answer on its connection.
    incoming.socket.once("close", () => {
      clearInterval(heartbeat);
      if (this.#open.delete(outgoing)) this.#onChange();
    });
    this.#write(outgoing, frame("ready", {}));
    this.#onChange();
    return RESPONSE_ALREADY_SENT;
  }

  send(event: string, data: unknown, role?: Grant["role"]): void {
    const text = frame(event, data);
    for (const [stream, grant] of this.#open) if (!role || grant.role === role) this.#write(stream, text);
  }

  /** Tells the pages of one grant, or all pages, why they end, and cuts their streams. */
  end(reason: string, grantId?: string): void {
    for (const [stream, grant] of this.#open) {
      if (grantId !== undefined && grant.id !== grantId) continue;
      this.#open.delete(stream);
      const { socket } = stream;
      stream.end(frame("ended", { reason }), () => socket?.destroy());
    }
  }

  /** A page that has stopped reading is dropped. It catches up when it reconnects. */
  #write(stream: ServerResponse, text: string): void {
    if (stream.writableLength > MAX_BACKLOG_BYTES) stream.destroy();
    else if (!stream.writableEnded) stream.write(text);
  }
}

function frame(event: string, data: unknown): string {
  return `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;
}
