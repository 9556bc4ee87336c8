import { Hono } from "hono";
import type { RouteEnv } from "../../lib/http/envelope.ts";
import { ReadView } from "../../lib/http/read-view.ts";
import type { Services } from "../../lib/hub/services.ts";
import { Problem } from "../../lib/input/problem.ts";
import type { CallTracker } from "./record/call-tracker.ts";
import { Conversations } from "./record/conversations.ts";
import type { Overview, Stretch } from "./record/entry.ts";

const ENTRIES_PER_ANSWER = 2000;

export async function guardPage(services: Services, tracker: CallTracker): Promise<ReadView> {
  const log = await tracker.log();
  const conversations = new Conversations(log);
  const routes = new Hono<RouteEnv>()
    .get("/state", async (c) =>
      c.json<Overview>({
        current: tracker.origin.conversation,
        days: (await services.config.settings())["guard.auditDays"],
        conversations: conversations.list(),
      }),
    )
    .get("/conversations/:id", (c) => {
      const after = c.req.query("after") ?? "0";
      if (!/^\d{1,15}$/.test(after)) throw new Problem(400, '"after" must be the number of an entry.');
      return c.json<Stretch>(log.after(Number(after), ENTRIES_PER_ANSWER, c.req.param("id")));
    });
  const view = new ReadView(services, "guard", { dir: "guard/page", title: "Guard" }, routes);
  tracker.onEntry = () => view.send("changed", {});
  return view;
}
