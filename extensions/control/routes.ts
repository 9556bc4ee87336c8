import { Hono } from "hono";
import type { RouteEnv } from "../../lib/http/envelope.ts";
import { ReadView } from "../../lib/http/read-view.ts";
import type { Extension } from "../../lib/hub/extension.ts";
import { Problem } from "../../lib/input/problem.ts";
import { messageOf } from "../../lib/text/format.ts";
import type { Way } from "../../lib/web/navigation.tsx";
import { glanceAt } from "./glance.ts";

export function homePage(extension: Extension, dialogs: string[]): ReadView {
  const { registry, remote } = extension;
  const routes = new Hono<RouteEnv>()
    .get("/state", async (c) => c.json(await glanceAt(extension, dialogs)))
    // A page is served only when its link is followed, and gets its own token then.
    .get("/go/:name", async (c) => {
      const current = c.req.param("name");
      const page = registry.commands.get(current)?.page;
      if (!page || !view.mount) throw new Problem(404, "There is no such page. Its extension may be off.");
      const home = new URL(view.mount.url);
      remote.end();
      let url: URL;
      try {
        url = new URL(await page.url());
      } catch (error) {
        return c.redirect(`${home.pathname}#${encodeURIComponent(messageOf(error))}`);
      }
      // Paths alone where they will do, since ssh may have forwarded another port.
      const [from, to] = [home, url].map((each) => (url.origin === home.origin ? each.pathname : each.href));
      const pages = [...extension.registry.commands].flatMap(([name, command]) =>
        command.page ? { name, title: command.page.title } : [],
      );
      return c.redirect(
        `${to}#way=${encodeURIComponent(JSON.stringify({ home: from ?? "", pages, current } satisfies Way))}`,
      );
    });
  // Every page that is opened from it leads back here, so it stays while Pi does.
  const hold = (): void => view.mount?.hold(true);
  const view: ReadView = new ReadView(extension, "home", { dir: "control/page", title: "Home" }, routes, hold);
  return view;
}
