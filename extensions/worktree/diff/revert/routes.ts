import { basename } from "node:path";
import { Hono } from "hono";
import * as z from "zod";
import { bodyOf, type RouteEnv } from "../../../../lib/http/envelope.ts";
import { Problem } from "../../../../lib/input/problem.ts";
import { fileVersion } from "../file-routes.ts";
import type { DiffReview } from "../review.ts";
import type { Reverts } from "./reverts.ts";

// Strict, so that a misspelt `hunk` does not revert the whole file.
const request = z.strictObject({ ...fileVersion.shape, hunk: z.int().nonnegative().optional() });
const byId = z.object({ id: z.int() });

/** For the owner only. */
export function revertRoutes(review: DiffReview): Hono<RouteEnv> {
  const reverts = (): Reverts => {
    if (review.reverts) return review.reverts;
    throw new Problem(
      409,
      "This is a turn as it was then. Take it back with /rewind, or revert in the checkout's diff.",
    );
  };
  return new Hono<RouteEnv>()
    .post("/revert", async (c) => {
      const wanted = bodyOf(c, request);
      return c.json({
        id: await reverts()
          .revert(wanted)
          .finally(() => review.changed()),
      });
    })
    .post("/revert/undo", async (c) => {
      const { id } = bodyOf(c, byId);
      await reverts()
        .undo(id)
        .finally(() => review.changed());
      return c.json({});
    })
    .get("/revert/copy", (c) => {
      const { path, bytes } = reverts().copy(Number(c.req.query("id")));
      const name = encodeURIComponent(basename(path)).replace(/['()*]/g, "_");
      return c.body(new Uint8Array(bytes), 200, {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": `attachment; filename*=UTF-8''${name}`,
      });
    });
}
