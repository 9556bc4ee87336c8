import { Hono } from "hono";
import type { RouteEnv } from "../../lib/http/envelope.ts";
import { ReadView, type ViewServices } from "../../lib/http/read-view.ts";
import { Problem } from "../../lib/input/problem.ts";
import { renderMarkdown } from "../../lib/markdown/render.ts";
import { sanitizeLine, stripControlChars } from "../../lib/text/format.ts";
import type { RunPool } from "./run-pool.ts";
import { formatStats } from "./stats.ts";
import { isActive, type Overview, type Step, type Transcript } from "./view.ts";

export function agentsPage(pool: RunPool, services: ViewServices): ReadView {
  const routes = new Hono<RouteEnv>()
    .get("/state", (c) => {
      const runs = pool.store.list().map((run) => ({
        ...run,
        task: sanitizeLine(run.task),
        figures: formatStats(run),
        active: isActive(run),
      }));
      return c.json<Overview>({ command: pool.command, runs });
    })
    .get("/definitions", async (c) => c.json(await pool.describeAgents()))
    .get("/runs/:id", async (c) => {
      const run = pool.store.get(c.req.param("id"));
      if (!run) throw new Problem(404, "This run is no longer kept.");
      const from = c.req.query("from") ?? "0";
      if (!/^\d{1,9}$/.test(from)) throw new Problem(400, '"from" must be a number of steps.');
      const steps: Step[] = [];
      for (const step of pool.store.steps(run.id, Number(from))) {
        steps.push(
          step.kind === "text" ? { ...step, body: (await renderMarkdown(stripControlChars(step.body))).html } : step,
        );
      }
      return c.json<Transcript>({ task: stripControlChars(run.task), steps });
    });
  const view = new ReadView(services, "agents", { dir: "subagent/page", title: "Subagents" }, routes);
  pool.onChange = () => view.send("changed", {});
  return view;
}
