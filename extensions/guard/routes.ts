import { Hono } from "hono";
import type { RouteEnv } from "../../lib/http/envelope.ts";
import { ReadView, type ViewServices } from "../../lib/http/read-view.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import { Problem } from "../../lib/input/problem.ts";
import { Conversations } from "./audit/conversations.ts";
import type { EntryPage, Overview } from "./audit/entry.ts";
import type { AuditRecorder } from "./audit/recorder.ts";

const ENTRIES_PER_ANSWER = 2000;

export async function guardPage(audit: AuditRecorder, services: ViewServices & Needs<"config">): Promise<ReadView> {
  const log = await audit.log();
  const conversations = new Conversations(log);
  const routes = new Hono<RouteEnv>()
    .get("/state", async (c) =>
      c.json<Overview>({
        current: audit.origin.conversation,
        days: (await services.config.settings())["guard.auditDays"],
        conversations: conversations.list(),
      }),
    )
    .get("/conversations/:id", (c) => {
      const after = c.req.query("after") ?? "0";
      if (!/^\d{1,15}$/.test(after)) throw new Problem(400, '"after" must be the number of an entry.');
      return c.json<EntryPage>(log.after(Number(after), ENTRIES_PER_ANSWER, c.req.param("id")));
    });
  const view = new ReadView(services, "guard", { dir: "guard/page", title: "Guard" }, routes);
  audit.onEntry = () => view.send("changed", {});
  return view;
}
