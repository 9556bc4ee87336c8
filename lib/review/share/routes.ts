import { Hono } from "hono";
import { renderSVG } from "uqr";
import * as z from "zod";
import { bodyOf, type RouteEnv } from "../../http/envelope.ts";
import { ownAddress, throughTunnel, type Via } from "../../http/share.ts";
import { TUNNEL_IDS } from "../../http/tunnels.ts";
import { Problem } from "../../input/problem.ts";
import type { Sharing } from "./sharing.ts";

const id = z.string().max(64);
const place = z.object({ address: z.string().max(64).optional(), tunnel: z.enum(TUNNEL_IDS).optional() });
const newLink = place.extend({ reviewer: id.optional() });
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
      const body = bodyOf(c, newLink);
      const via = viaOf(body);
      if (!via) throw new Problem(400, "Give an address or a tunnel to share on.");
      return c.json(await sharing.link(via, body.reviewer));
    })
    .post("/share/resume", async (c) => c.json(await sharing.resume(viaOf(bodyOf(c, place)))))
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

function viaOf({ address, tunnel }: z.output<typeof place>): Via | undefined {
  if (address === undefined) return tunnel && throughTunnel(tunnel);
  if (tunnel) throw new Problem(400, "Give an address or a tunnel, not both.");
  return { address: ownAddress(address) };
}
