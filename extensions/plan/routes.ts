import * as z from "zod";
import { bodyOf } from "../../lib/http/envelope.ts";
import { Problem } from "../../lib/input/problem.ts";
import { LIMITS } from "../../lib/review/limits.ts";
import { commonRoutes, commonState, emptyBody, postFields, type Routes, words } from "../../lib/review/routes.ts";
import type { Sharing } from "../../lib/review/share/sharing.ts";
import { approve, cancel, requestChanges } from "./decisions.ts";
import type { PlanMode } from "./mode.ts";
import type { PlanReview } from "./review/review.ts";
import { diffRevisions } from "./review/revision-diff.ts";
import type { PlanReviewState } from "./review/view.ts";

const revision = z.int().positive();

const newComment = postFields
  .extend({
    quote: words("A quote", LIMITS.quote)
      .nullish()
      .transform((quote) => quote || undefined),
    kind: z.enum(["comment", "replace", "strike"]).default("comment"),
    replacement: words("A replacement").optional(),
    revision: revision.optional(),
    start: z.int().nonnegative().optional(),
  })
  .refine(({ kind, text }) => kind !== "comment" || text !== "", "A comment needs some text.")
  .refine(({ kind, quote }) => kind === "comment" || quote, "Select the text to replace or strike.")
  .refine(
    ({ kind, replacement }) => (kind === "replace") === Boolean(replacement),
    "A replacement needs its new text, and only a replacement has one.",
  )
  .refine(({ parent, quote }) => !(parent && quote), "A reply takes no quote.");

const approval = z.object({
  clearContext: z.boolean().optional(),
  worktree: z.boolean().optional(),
  cards: z.boolean().optional(),
  revision: revision.optional(),
  note: words("A note").optional(),
  again: z.boolean().optional(),
});

export function reviewRoutes(mode: PlanMode, review: PlanReview, sharing: Sharing): Routes {
  const { notices, offers } = mode.extension;
  const { routes, ownerRoutes } = commonRoutes(notices, review, sharing, newComment, (request) =>
    requestChanges(mode, review, request),
  );
  routes
    .get("/state", async (c) => {
      const common = await commonState(c.env.grant, review, sharing);
      const shown = await review.shown();
      const { title, status, guest } = review.plan;
      const { worktree, board } = offers;
      return c.json<PlanReviewState>({
        ...common,
        title,
        status,
        guest,
        offers: { worktree: !guest && (worktree?.isPossible() ?? false), cards: board !== undefined },
        revision: shown.number,
        markdown: shown.markdown,
        html: shown.html,
        outline: shown.outline,
        steps: shown.steps.steps.map((step) => step.title),
        whyNoSteps: shown.steps.why,
        // The cause may name the owner's folders.
        start:
          review.start?.failure && common.role !== "owner" ? { failure: "The owner has been told why." } : review.start,
        comments: review.views(shown),
      });
    })
    .get("/diff", (c) => {
      const numbers = z
        .object({ from: z.coerce.number().pipe(revision), to: z.coerce.number().pipe(revision) })
        .safeParse(c.req.query());
      if (!numbers.success) throw new Problem(400, "Give two revision numbers, as in diff?from=1&to=2.");
      const { from, to } = numbers.data;
      return c.json({ rows: diffRevisions(review.revision(from).markdown, review.revision(to).markdown) });
    });

  ownerRoutes
    .post("/approve", async (c) => {
      await approve(mode, review, bodyOf(c, approval));
      return c.json({});
    })
    .post("/cancel", (c) => {
      bodyOf(c, emptyBody);
      cancel(mode, review);
      return c.json({});
    })
    .post("/refresh", async (c) => {
      bodyOf(c, emptyBody);
      return c.json({ revision: await review.submitFile() });
    });

  return { routes, ownerRoutes };
}
