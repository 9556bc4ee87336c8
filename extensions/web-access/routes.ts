import { Hono } from "hono";
import type { RouteEnv } from "../../lib/http/envelope.ts";
import { ReadView } from "../../lib/http/read-view.ts";
import type { Services } from "../../lib/hub/services.ts";
import { Problem } from "../../lib/input/problem.ts";
import { RETENTION, type SourceRecord } from "./sources/record.ts";
import type { SourcesState } from "./sources/view.ts";

export function sourcesView(services: Services, record: SourceRecord): ReadView {
  const routes = new Hono<RouteEnv>()
    .get("/state", (c) => c.json({ sources: record.list(), retention: RETENTION } satisfies SourcesState))
    .get("/given/:id{[0-9]+}", (c) => {
      const given = record.given(Number(c.req.param("id")));
      if (!given) throw new Problem(404, "This call is no longer on record.");
      return c.json(given);
    });
  return new ReadView(services, "sources", { dir: "web-access/page", title: "Sources" }, routes);
}
