import { basename } from "node:path";
import * as z from "zod";
import { bodyOf } from "../../../lib/http/envelope.ts";
import { isProblem, Problem } from "../../../lib/input/problem.ts";
import {
  addFinishRoute,
  commonRoutes,
  commonState,
  type PageServices,
  postFields,
  type Routes,
  saysSomething,
} from "../../../lib/review/routes.ts";
import { messageOf } from "../../../lib/text/format.ts";
import type { Position } from "../position.ts";
import type { Listing } from "./changes.ts";
import { changesFraming } from "./feedback.ts";
import type { DiffReview } from "./review.ts";
import type { DiffReviewState } from "./view.ts";

const line = z.int().positive().optional();

const newComment = postFields
  .extend({
    kind: z.literal("comment").default("comment"),
    path: z.string().min(1).max(4096).optional(),
    side: z.enum(["before", "after"]).default("after"),
    start: line,
    end: line,
    version: z.string().max(64).optional(),
  })
  .refine(saysSomething, "A comment needs some text.")
  .refine(({ parent, path }) => !(parent && path), "A reply takes no path.")
  .refine(
    ({ path, start, end }) => (start ? path && (end ?? start) >= start : !end),
    "Give a path, a start and then an end.",
  );

const release = z.object({ path: z.string().max(4096), version: z.string().max(64) });

export function diffRoutes(position: Position, review: DiffReview, page: PageServices): Routes {
  const { comparison, withheld } = review;
  const framing = changesFraming(
    () => comparison.dir !== position.top,
    () => page.agent.canReply,
  );
  const { routes, ownerRoutes } = commonRoutes(page, review, newComment, (request) =>
    page.agent.requestChanges(review, request, "Diff review", framing),
  );
  addFinishRoute({ routes, ownerRoutes }, review);
  /** What git says may name the owner's folders. */
  const safeMessage = (error: unknown, isOwner: boolean): string =>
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
        failure = safeMessage(error, grant.role === "owner");
      }
      const files = await withheld.marked(listing);
      const comments = await review.placed(listing);
      return c.json<DiffReviewState>({
        ...(await commonState(page, review, grant)),
        title: comparison.branch ?? basename(comparison.dir),
        base: comparison.base.label,
        failure,
        command: review.command,
        files,
        unlisted: listing?.unlisted ?? 0,
        incoming: listing?.incoming ?? 0,
        comments: grant.role === "owner" ? comments : await review.forReviewer(comments, files, listing),
      });
    })
    .get("/file", async (c) => {
      try {
        const found = await comparison.find(c.req.query("path") ?? "");
        return c.json(await (c.env.grant.role === "owner" ? comparison.diff(...found) : withheld.diffFor(...found)));
      } catch (error) {
        throw new Problem(isProblem(error) ? error.status : 409, safeMessage(error, c.env.grant.role === "owner"));
      }
    });

  ownerRoutes.post("/share/file", (c) => {
    const { path, version } = bodyOf(c, release);
    withheld.release(path, version);
    return c.json({});
  });
  return { routes, ownerRoutes };
}
