import { Hono } from "hono";
import { z } from "zod";
import { bodyOf, type RouteEnv } from "../../lib/http/envelope.ts";
import type { Mount } from "../../lib/http/mount.ts";
import type { SharedTool } from "../../lib/hub/offers.ts";
import type { Services } from "../../lib/hub/services.ts";
import { Problem } from "../../lib/input/problem.ts";
import { count, dateAndTime } from "../../lib/text/format.ts";
import { Endpoint } from "./endpoint.ts";

const MAX_LINKS = 16;

interface Link {
  mount: Mount;
  endpoint: Endpoint;
  expires: number;
}

/** `/connect`: each link is a mount of its own, with its own token and end. */
export class Links {
  readonly #services: Services;
  readonly #command: string;
  readonly #links = new Map<number, Link>();
  readonly #onLost: () => void;
  #made = 0;

  /** `onLost` hears that the session's end has taken a link with it. */
  constructor(services: Services, command: string, onLost: () => void) {
    this.#onLost = onLost;
    this.#services = services;
    this.#command = command;
  }

  async run(argument: string): Promise<void> {
    if (argument === "") return this.#services.notices.notify(await this.#connect());
    if (argument === "list") return this.#services.notices.notify(this.#list());
    const revoking = /^(?:revoke|stop)(?:\s+(?:all|(\d+)))?$/.exec(argument);
    if (!revoking) throw new Problem(400, `That is not list or revoke [number]. See ${this.#command} help.`);
    const chosen = [...this.#links].filter(([number]) => number === Number(revoking[1] ?? number));
    if (chosen.length === 0)
      throw new Problem(404, revoking[1] ? `There is no link ${revoking[1]}.` : "There is no link.");
    for (const [, { mount }] of chosen) mount.close("revoked");
    this.#services.notices.notify(`Revoked ${count(chosen.length, "link")}.`);
  }

  async #connect(): Promise<string> {
    const services = this.#services;
    const { board, memory, plan } = services.offers;
    const tools = [board, memory, plan].flatMap((offer): SharedTool | [] => offer?.tool ?? []);
    if (!services.session.ctx.hasUI)
      throw new Problem(409, "A link needs a Pi that stays open, so print mode has none.");
    services.remote.assertLocalTurn();
    if (tools.length === 0) throw new Problem(409, "There is nothing to offer: board, memory and plan are all off.");
    if (this.#links.size >= MAX_LINKS) throw new Problem(429, `There are ${MAX_LINKS} links. Revoke one first.`);

    const lifetime = (await services.config.settings())["mcp.expireMinutes"] * 60_000;
    const [number, expires, endpoint] = [++this.#made, Date.now() + lifetime, new Endpoint(services, tools)];
    const expire = (): void => {
      mount.close("expired");
      services.notices.notify(`Link ${number} for other agents has expired. ${this.#command} makes a new one.`);
    };
    const timer = setTimeout(expire, lifetime).unref();
    const ownerRoutes = new Hono<RouteEnv>().all("/*", (c) => {
      // A timer stands still while the machine sleeps.
      if (Date.now() >= expires) expire();
      if (mount.closed) throw new Problem(404, "This link has expired.");
      return endpoint.answer(c.req.raw, c.req.method === "POST" ? bodyOf(c, z.unknown()) : undefined);
    });
    const onClose = (reason: string): void => {
      if (reason === "shutdown") this.#onLost();
      clearTimeout(timer);
      this.#links.delete(number);
      void services.notices.attempt(() => endpoint.close());
    };
    const mount: Mount = await (await services.server()).mount({
      name: "mcp",
      methods: ["POST", "DELETE"],
      ownerRoutes,
      onClose,
    });
    this.#links.set(number, { mount, endpoint, expires });

    return [
      `Link ${number} offers ${tools.map(({ name }) => name).join(", ")} until ${dateAndTime(expires)}, or until /reload, /new or Pi's end.`,
      `Whoever has it can use them. ${this.#command} revoke ends it.`,
      `Claude Code:\nclaude mcp add --transport http belay ${mount.url}`,
      `Codex:\ncodex mcp add belay --url ${mount.url}`,
      `Cursor, in ~/.cursor/mcp.json:\n${JSON.stringify({ mcpServers: { belay: { url: mount.url } } })}`,
    ].join("\n");
  }

  #list(): string {
    const lines = [...this.#links].map(
      ([number, { endpoint, expires }]) =>
        `Link ${number}, until ${dateAndTime(expires)}: ${endpoint.clients.map(({ name }) => name).join(", ") || "no client yet"}`,
    );
    return lines.join("\n") || `There is no link. ${this.#command} makes one.`;
  }
}
