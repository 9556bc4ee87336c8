import * as z from "zod";
import type { Grant } from "../../http/envelope.ts";
import type { Offers } from "../../hub/offers.ts";
import { Problem } from "../../input/problem.ts";
import { textOf } from "../../markdown/html.ts";
import type { ChangeRequest } from "../agent/feedback.ts";
import { LIMITS } from "../limits.ts";
import {
  commonRoutes,
  commonState,
  type PageServices,
  postFields,
  type Routes,
  replacementText,
  saysSomething,
  words,
} from "../routes.ts";
import type { TextReview } from "./review.ts";
import { diffRevisions } from "./revision-diff.ts";
import type { TextReviewState } from "./view.ts";

/** Code in a line of text, and the target of a relative link. */
const NAMES = /<code>([^<\s]*[./][^<\s]*)<\/code>|<span class="path" title="([^"]+)"/g;
const MAX_NAMES = 300;

export const revisionNumber = z.int().positive();

const newComment = postFields
  .extend({
    quote: words("A quote", LIMITS.quote)
      .nullish()
      .transform((quote) => quote || undefined),
    kind: z.enum(["comment", "replace", "strike"]).default("comment"),
    replacement: replacementText.optional(),
    revision: revisionNumber.optional(),
    start: z.int().nonnegative().optional(),
  })
  .refine((post) => post.kind !== "comment" || saysSomething(post), "A comment needs some text.")
  .refine(({ kind, quote }) => kind === "comment" || quote, "Select the text to replace or strike.")
  .refine(
    ({ kind, replacement }) => (kind === "replace") === Boolean(replacement?.trim()),
    "A replacement needs its new text, and only a replacement has one.",
  )
  .refine(({ parent, quote }) => !(parent && quote), "A reply takes no quote.");

const comparison = z.object({
  from: z.coerce.number().pipe(revisionNumber),
  to: z.coerce.number().pipe(revisionNumber),
});

/** The routes of a plan or a document, but for `state`. */
export function textRoutes(
  page: PageServices,
  offers: Offers,
  review: TextReview,
  requestChanges: (request: ChangeRequest) => Promise<void>,
): Routes {
  const { routes, ownerRoutes } = commonRoutes(page, review, newComment, requestChanges);
  routes.get("/diff", (c) => {
    const numbers = comparison.safeParse(c.req.query());
    if (!numbers.success) throw new Problem(400, "Give two revision numbers, as in diff?from=1&to=2.");
    const { from, to } = numbers.data;
    if (Math.min(from, to) < review.firstReadable(c.env.grant))
      throw new Problem(403, "That revision is older than this link.");
    return c.json({ rows: diffRevisions(review.revision(from).markdown, review.revision(to).markdown) });
  });
  ownerRoutes.get("/code", async (c) => {
    const path = c.req.query("path") ?? "";
    if (!offers.files || !(await offers.files.has(path))) throw new Problem(404, "The project has no such file.");
    return c.redirect(await offers.files.url(path));
  });
  return { routes, ownerRoutes };
}

export async function textState(
  page: PageServices,
  offers: Offers,
  review: TextReview,
  grant: Grant,
): Promise<TextReviewState> {
  const common = await commonState(page, review, grant, await review.version());
  const files = grant.role === "owner" ? await filesNamed(offers, (await review.shown()).html) : undefined;
  const { shown, comments } = await review.placed();
  const first = review.firstReadable(grant);
  // A thread on text that was gone before this link was made quotes that text, and may repeat it.
  const unseen = new Set(
    comments.flatMap(({ id, outdated, revision, authorId }) =>
      outdated && revision < first && authorId !== grant.id ? id : [],
    ),
  );
  return {
    ...common,
    title: review.title,
    revision: shown.number,
    version: String(shown.number),
    earlier: review.revisionNumbers().filter((number) => number >= first && number < shown.number),
    markdown: shown.markdown,
    html: shown.html,
    outline: shown.outline,
    command: grant.role === "owner" ? page.command : undefined,
    files,
    comments: comments.filter(({ id, parent }) => !unseen.has(parent ?? id)),
  };
}

async function filesNamed({ files }: Offers, html: string): Promise<string[]> {
  const names = new Set([...html.matchAll(NAMES)].map(([, code, target]) => textOf(code ?? target ?? "")));
  const found = await Promise.all(
    [...names].slice(0, MAX_NAMES).map(async (name) => ((await files?.has(name)) ? name : [])),
  );
  return found.flat();
}
