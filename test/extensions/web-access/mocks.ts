import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type OutgoingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { defer } from "../../support/cleanup.ts";
import { type Answer, html, type MockHit, PROVIDERS, type ProviderName } from "./mock-providers.ts";

export { html };

export interface Received {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

/** An answer, or a function that returns one or writes its own. */
export type Route = Answer | ((request: Received, response: ServerResponse) => Answer | undefined);

export const plain = (body: string, type = "text/plain"): Answer => ({ headers: { "content-type": type }, body });
export const redirect = (location: string, status = 302): Answer => ({ status, headers: { location } });
export const hang: Route = () => undefined;
export const drop: Route = (_, response) => void response.destroy();

/**
 * A web site on loopback. `routes` is by path and may change later. `config` is the part of belay.json that lets
 * web_fetch reach it; the question about its host is still asked.
 */
export async function startSite(routes: Record<string, Route> = {}, address = "127.0.0.1", port = 0) {
  const requests: Received[] = [];
  let connections = 0;
  const server = createServer(async (incoming, response) => {
    const { method = "", url = "", headers } = incoming;
    const request = { method, url: new URL(url, `http://${headers.host}`), headers, body: await text(incoming) };
    requests.push(request);
    const route = routes[request.url.pathname] ?? { ...plain("Nothing here."), status: 404 };
    const answer = typeof route === "function" ? route(request, response) : route;
    if (answer) await send(answer, response);
  }).on("connection", () => connections++);
  await once(server.listen(port, address), "listening");
  defer(() => {
    server.close();
    server.closeAllConnections();
  });
  const bound = (server.address() as AddressInfo).port;
  return {
    server,
    routes,
    requests,
    port: bound,
    host: `${address}:${bound}`,
    url: (path = "/") => `http://${address}:${bound}${path}`,
    paths: () => requests.map(({ url }) => url.pathname + url.search),
    connections: () => connections,
    config: { fetch: { allowPrivateHosts: [`${address}/32`] } },
  };
}

async function send({ status = 200, headers, body = "" }: Answer, response: ServerResponse): Promise<void> {
  response.writeHead(status, headers as OutgoingHttpHeaders);
  if (!Array.isArray(body)) return void response.end(body);
  for (const chunk of body) await new Promise((written) => response.write(chunk, written));
  response.end();
}

export const KEYS = { brave: "BSA-mock-key-1", tavily: "tvly-mock-key-2", exa: "exa-mock-key-3" };

/**
 * All six search providers on one loopback server, each answering with `hits`. `config` is the part of belay.json that
 * points every provider here. It holds no key, so Exa's MCP endpoint answers first, as after a fresh install.
 */
export async function startSearch(hits: MockHit[] = []) {
  /** A route here takes the place of that provider's search. */
  const instead: Partial<Record<ProviderName, Route>> = {};
  const routes = Object.entries(PROVIDERS).map(([name, { path, handshake, search }]): [string, Route] => [
    path,
    (request, response) => {
      const route = handshake?.(request) ?? instead[name] ?? search(request, hits, KEYS[name]);
      return typeof route === "function" ? route(request, response) : route;
    },
  ]);
  const site = await startSite(Object.fromEntries(routes));
  const at = (name: ProviderName) => site.url(PROVIDERS[name].path);
  const search = {
    braveUrl: at("brave"),
    tavilyUrl: at("tavily"),
    exaUrl: at("exa"),
    exaMcpUrl: at("exa-mcp"),
    duckduckgoUrl: at("duckduckgo"),
  };
  return {
    hits,
    instead,
    config: { search },
    /** Adds the four providers that need a key or an address. */
    keyed: { braveKey: KEYS.brave, tavilyKey: KEYS.tavily, exaKey: KEYS.exa, searxngUrl: site.url("/searx/") },
    requests: site.requests,
    requestsTo: (name: ProviderName) => site.requests.filter(({ url }) => url.pathname === PROVIDERS[name].path),
  };
}
