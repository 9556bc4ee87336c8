import { basename } from "node:path";
import { z } from "zod";
import { bodyOf } from "../../../lib/http/envelope.ts";
import { isProblem, Problem } from "../../../lib/input/problem.ts";
import { changeRequest, commonRoutes, commonState, type Routes, said } from "../../../lib/review/routes.ts";
import type { Sharing } from "../../../lib/review/sharing.ts";
import { messageOf } from "../../../lib/text/format.ts";
import type { Position } from "../position.ts";
import type { Listing } from "./comparison.ts";
import { sendToAgent } from "./feedback.ts";
import type { DiffReview } from "./review.ts";
import type { DiffReviewState } from "./view.ts";
import type { Withheld } from "./withheld.ts";

const line = z.int().positive().optional();

const newComment = said
  .extend({
    kind: z.literal("comment").default("comment"),
    path: z.string().min(1).max(4096).optional(),
    side: z.enum(["before", "after"]).default("after"),
    start: line,
    end: line,
    version: z.string().max(64).optional(),
  })
  .refine(({ text }) => text !== "", "A comment needs some text.")
  .refine(({ parent, path }) => !(parent && path), "A reply takes no path.")
  .refine(
    ({ path, start, end }) => (start ? path && (end ?? start) >= start : !end),
    "Give a path, a start and then an end.",
  );

const release = z.object({ path: z.string().max(4096), version: z.string().max(64) });

export function diffRoutes(
  position: Position,
  review: DiffReview,
  withheld: Withheld,
  sharing: Sharing,
  command: string,
): Routes {
  const { comparison } = review;
  const { routes, ownerRoutes } = commonRoutes(position.extension, review, sharing, newComment);
  /** What git says may name the owner's folders. */
  const tellable = (error: unknown, isOwner: boolean): string =>
    isOwner || (isProblem(error) && error.code)
      ? messageOf(error)
      : "The owner's Pi cannot read this diff at the moment.";

  routes
    .get("/state", async (c) => {
      const { grant } = c.env;
      let listing: Listing | undefined;
      let failure: string | undefined;
      try {
        listing = await comparison.list();
      } catch (error) {
        failure = tellable(error, grant.role === "owner");
      }
      const files = await withheld.marked(listing?.files ?? []);
      const comments = await review.placed(listing);
      return c.json<DiffReviewState>({
        ...(await commonState(grant, review, sharing)),
        ...{ title: comparison.branch ?? basename(comparison.dir), base: comparison.base.label, failure, command },
        ...{ files, unlisted: listing?.unlisted ?? 0, waiting: review.waiting },
        comments: grant.role === "owner" ? comments : await withheld.withoutQuotes(comments, files),
      });
    })
    .get("/file", async (c) => {
      try {
        const found = await comparison.find(c.req.query("path") ?? "");
        return c.json(await (c.env.grant.role === "owner" ? comparison.diff(...found) : withheld.diffFor(...found)));
      } catch (error) {
        throw new Problem(isProblem(error) ? error.status : 409, tellable(error, c.env.grant.role === "owner"));
      }
    });

  ownerRoutes.post("/request-changes", async (c) => {
    await sendToAgent(position, review, bodyOf(c, changeRequest));
    return c.json({});
  });
  ownerRoutes.post("/share/file", (c) => {
    const { path, version } = bodyOf(c, release);
    withheld.release(path, version);
    return c.json({});
  });
  return { routes, ownerRoutes };
}
