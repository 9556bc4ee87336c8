import { join } from "node:path";
import { Hono } from "hono";
import type { RouteEnv } from "../../lib/http/envelope.ts";
import { ReadView } from "../../lib/http/read-view.ts";
import type { Hub } from "../../lib/hub/hub.ts";
import { Problem } from "../../lib/problem.ts";
import { Conversations } from "./record/conversations.ts";
import type { Overview, Stretch } from "./record/entry.ts";
import type { Watcher } from "./record/watcher.ts";

const ENTRIES_PER_ANSWER = 2000;

export async function guardPage(hub: Hub, watcher: Watcher): Promise<ReadView> {
  const log = await watcher.log();
  const conversations = new Conversations(log);
  const routes = new Hono<RouteEnv>()
    .get("/state", async (c) =>
      c.json<Overview>({
        current: watcher.origin.conversation,
        days: (await hub.settings())["guard.auditDays"],
        conversations: conversations.list(),
      }),
    )
    .get("/conversations/:id", (c) => {
      const after = c.req.query("after") ?? "0";
      if (!/^\d{1,15}$/.test(after)) throw new Problem(400, '"after" must be the number of an entry.');
      return c.json<Stretch>(log.after(Number(after), ENTRIES_PER_ANSWER, c.req.param("id")));
    });
  const view = new ReadView(hub, "guard", { dir: join(import.meta.dirname, "page"), title: "Guard" }, routes);
  watcher.onEntry = () => view.send("changed", {});
  return view;
}
