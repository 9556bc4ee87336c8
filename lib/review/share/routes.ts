import { Hono } from "hono";
import { renderSVG } from "uqr";
import * as z from "zod";
import { bodyOf, type RouteEnv } from "../../http/envelope.ts";
import type { Sharing } from "./sharing.ts";

const id = z.string().max(64);
const newLink = z.object({ address: z.string().max(64), reviewer: id.optional() });
const byId = z.object({ id });
const emptyBody = z.object({});

/** The owner's routes for a review's links. */
export function shareRoutes(sharing: Sharing): Hono<RouteEnv> {
  return new Hono<RouteEnv>()
    .get("/share", async (c) => c.json(await sharing.view()))
    .get("/share/qr", (c) =>
      c.body(renderSVG(sharing.urlOf(c.req.query("id") ?? ""), { border: 3 }), 200, {
        "Content-Type": "image/svg+xml",
      }),
    )
    .post("/share", async (c) => {
      const { address, reviewer } = bodyOf(c, newLink);
      return c.json(await sharing.link(address, reviewer));
    })
    .post("/share/revoke", (c) => {
      sharing.revoke(bodyOf(c, byId).id);
      return c.json({});
    })
    .post("/share/stop", (c) => {
      bodyOf(c, emptyBody);
      sharing.stop();
      return c.json({});
    });
}
