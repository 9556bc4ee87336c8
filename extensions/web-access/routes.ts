import { Hono } from "hono";
import type { RouteEnv } from "../../lib/http/envelope.ts";
import { ReadView, type ViewServices } from "../../lib/http/read-view.ts";
import { Problem } from "../../lib/input/problem.ts";
import { RETENTION, type SourceStore } from "./sources/store.ts";
import type { SourcesState } from "./sources/view.ts";

export function sourcesPage(store: SourceStore, services: ViewServices): ReadView {
  const routes = new Hono<RouteEnv>()
    .get("/state", (c) => c.json({ sources: store.list(), retention: RETENTION } satisfies SourcesState))
    .get("/given/:id{[0-9]+}", (c) => {
      const given = store.given(Number(c.req.param("id")));
      if (!given) throw new Problem(404, "This call is no longer on record.");
      return c.json(given);
    });
  return new ReadView(services, "sources", { dir: "web-access/page", title: "Sources" }, routes);
}
