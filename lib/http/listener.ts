import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Problem } from "../input/problem.ts";
import { messageOf } from "../text/format.ts";
import { envelope, type Site } from "./envelope.ts";

const HEADERS = new Map([
  [
    "Content-Security-Policy",
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  ],
  ["Referrer-Policy", "no-referrer"],
  ["X-Content-Type-Options", "nosniff"],
  ["Cross-Origin-Resource-Policy", "same-origin"],
  ["Cache-Control", "no-store"],
]);

const MAX_CONNECTIONS = 1024;
const REVIEWER_TIMEOUT_MS = 45_000;
const CLOSE_GRACE_MS = 1000;

export interface Listener {
  /** Such as `http://127.0.0.1:7400`. */
  origin: string;
  port: number;
  close(): void;
}

/** An event stream is never evicted to make room: it needs a token, and each token may have only a few. */
function isStream(response: ServerResponse | undefined): boolean {
  return response?.getHeader("content-type") === "text/event-stream" && !response.writableEnded;
}

/** Bun 1.3 lacks `socket.destroySoon`. */
function destroySoon(socket: Socket): void {
  socket.end(() => socket.destroy());
}

export function hostOf(address: string): string {
  return address.includes(":") ? `[${address}]` : address;
}

/** Opens a socket with the envelope in front of it. `setting` names the port for the error message. */
export async function listen(address: string, port: number, setting: string, site: Site): Promise<Listener> {
  // Left alone, the adapter replaces Pi's own Request and Response.
  const answer = getRequestListener(envelope(site).fetch, { overrideGlobalObjects: false });
  const timeouts = { headersTimeout: 10_000, requestTimeout: 30_000, connectionsCheckingInterval: 2000 };
  /** Each with its latest response. The one that has been idle longest comes first. */
  const connections = new Map<Socket, ServerResponse | undefined>();
  const server = createServer(timeouts, (request, response) => {
    if (connections.delete(request.socket)) connections.set(request.socket, response);
    // Set here so that the adapter's own refusals carry them too.
    response.setHeaders(HEADERS);
    answer(request, response).catch(() => response.destroy());
  });
  // Refusing the newest connection would let whoever opens the most keep everyone else out.
  server.on("connection", (socket) => {
    socket.on("close", () => connections.delete(socket));
    connections.set(socket, undefined);
    if (connections.size <= MAX_CONNECTIONS) return;
    const [stalest = socket] = connections.entries().find(([, response]) => !isStream(response)) ?? [];
    connections.delete(stalest);
    stalest.destroy();
  });
  // The owner's requests may wait for a question in the terminal. A stream's heartbeat keeps it open.
  if (site.role === "reviewer") server.timeout = REVIEWER_TIMEOUT_MS;
  try {
    await once(server.listen(port, address), "listening");
  } catch (error) {
    const taken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    const why = taken ? "is taken by another program" : `cannot be opened (${messageOf(error)})`;
    throw new Problem(
      409,
      `Port ${port} on ${address} ${why}. Change ${setting} in belay.json, or remove it to use any free port.`,
    );
  }
  // A failed accept must not end Pi.
  server.on("error", () => {});

  const bound = (server.address() as AddressInfo).port;
  return {
    origin: `http://${hostOf(address)}:${bound}`,
    port: bound,
    close() {
      server.close();
      // Kept alive, a connection would go on reaching these mounts after the next listener has taken the port.
      for (const [socket, response] of connections) {
        if (!response || response.writableFinished) destroySoon(socket);
        else if (response.headersSent) response.once("finish", () => destroySoon(socket));
        else response.setHeader("Connection", "close");
      }
      // The request that caused this still has to get its answer.
      setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS).unref();
    },
  };
}
