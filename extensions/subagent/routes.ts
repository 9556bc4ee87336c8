import { join } from "node:path";
import { Hono } from "hono";
import { sanitizeLine, stripControlChars } from "../../lib/format.ts";
import type { RouteEnv } from "../../lib/http/envelope.ts";
import { ReadView } from "../../lib/http/read-view.ts";
import { renderMarkdown } from "../../lib/markdown/render.ts";
import { Problem } from "../../lib/problem.ts";
import type { Crew } from "./crew.ts";
import { figures, isActive } from "./figures.ts";
import { rosterOf } from "./roster.ts";
import type { Overview, Step, Transcript } from "./view.ts";

export function agentsPage(crew: Crew): ReadView {
  const { hub } = crew.extension;
  const routes = new Hono<RouteEnv>()
    .get("/state", (c) => {
      const runs = crew.log.list().map((run) => ({
        ...run,
        task: sanitizeLine(run.task),
        figures: figures(run),
        active: isActive(run),
      }));
      return c.json<Overview>({ command: crew.command, runs });
    })
    .get("/definitions", async (c) => c.json(await rosterOf(crew)))
    .get("/runs/:id", async (c) => {
      const run = crew.log.get(c.req.param("id"));
      if (!run) throw new Problem(404, "This run is no longer kept.");
      const from = c.req.query("from") ?? "0";
      if (!/^\d{1,9}$/.test(from)) throw new Problem(400, '"from" must be a number of steps.');
      const steps: Step[] = [];
      for (const step of crew.log.steps(run.id, Number(from))) {
        steps.push(
          step.kind === "text" ? { ...step, body: (await renderMarkdown(stripControlChars(step.body))).html } : step,
        );
      }
      return c.json<Transcript>({ task: stripControlChars(run.task), steps });
    });
  const view = new ReadView(hub, "agents", { dir: join(import.meta.dirname, "page"), title: "Subagents" }, routes);
  crew.onChange = () => view.send("changed", {});
  return view;
}
