import { Hono } from "hono";
import { renderSVG } from "uqr";
import { z } from "zod";
import { count, sanitizeLine, stripControlChars } from "../../lib/format.ts";
import { bodyOf, type RouteEnv } from "../../lib/http/envelope.ts";
import type { MountOptions } from "../../lib/http/mount.ts";
import { Problem } from "../../lib/problem.ts";
import { approve, cancel, requestChanges } from "./decisions.ts";
import type { Mode } from "./mode.ts";
import type { Comment } from "./review/comments.ts";
import { LIMITS } from "./review/limits.ts";
import type { Review } from "./review/review.ts";
import { diffRevisions } from "./review/revision-diff.ts";
import type { Sharing } from "./review/sharing.ts";
import type { ReviewState } from "./review/view.ts";

const words = (what: string, max = LIMITS.text): z.ZodType<string, string> =>
  z
    .string()
    .max(max, `${what} may have ${count(max, "character")} at most.`)
    .transform((text) => stripControlChars(text).trim());

const id = z.string().max(64);
const revision = z.int().positive();

const newComment = z
  .object({
    text: words("A comment").default(""),
    quote: words("A quote", LIMITS.quote)
      .nullish()
      .transform((quote) => quote || undefined),
    name: z.string().max(1000).optional(),
    kind: z.enum(["comment", "replace", "strike"]).default("comment"),
    replacement: words("A replacement").optional(),
    parent: id.optional(),
    revision: revision.optional(),
    start: z.int().nonnegative().optional(),
    key: id.optional(),
  })
  .refine(({ kind, text }) => kind !== "comment" || text !== "", "A comment needs some text.")
  .refine(({ kind, quote }) => kind === "comment" || quote, "Select the text to replace or strike.")
  .refine(
    ({ kind, replacement }) => (kind === "replace") === Boolean(replacement),
    "A replacement needs its new text, and only a replacement has one.",
  )
  .refine(({ parent, quote }) => !(parent && quote), "A reply takes no quote.");

const editedComment = z.object({ id, text: words("A comment"), replacement: words("A replacement").optional() });
const resolution = z.object({ id, resolved: z.boolean().default(true) });
const changeRequest = z.object({
  note: words("A note").optional(),
  comments: z.array(id).optional(),
  edits: z.record(id, z.int()).optional(),
});
const approval = z.object({
  clearContext: z.boolean().optional(),
  revision: revision.optional(),
  note: words("A note").optional(),
  again: z.boolean().optional(),
});
const newLink = z.object({ address: z.string().max(64), reviewer: id.optional() });
const one = z.object({ id });
const nothing = z.object({});

export function reviewRoutes(
  mode: Mode,
  review: Review,
  sharing: Sharing,
): Pick<MountOptions, "routes" | "ownerRoutes"> {
  const routes = new Hono<RouteEnv>()
    .get("/state", async (c) => {
      const { grant } = c.env;
      const owners = grant.role === "owner" ? { sharing: await sharing.view() } : {};
      const shown = await review.shown();
      const { title, status } = review.plan;
      return c.json<ReviewState>({
        ...{ id: review.id, role: grant.role, title, status, limits: LIMITS, ...owners },
        ...{ revision: shown.number, markdown: shown.markdown, html: shown.html, outline: shown.outline },
        you: { id: grant.id, name: review.comments.nameOf(grant) ?? null },
        comments: review.comments.list().map((comment) => review.view(comment, shown)),
      });
    })
    .get("/diff", (c) => {
      const numbers = z
        .object({ from: z.coerce.number().pipe(revision), to: z.coerce.number().pipe(revision) })
        .safeParse(c.req.query());
      if (!numbers.success) throw new Problem(400, "Give two revision numbers, as in diff?from=1&to=2.");
      const { from, to } = numbers.data;
      return c.json({ rows: diffRevisions(review.revision(from).markdown, review.revision(to).markdown) });
    })
    .post("/comments/*", (c, next) => {
      if (c.env.grant.role === "reviewer") sharing.countWrite(c.env.grant.id);
      return next();
    })
    .post("/comments", async (c) => {
      const { comment, isNew } = await review.post(c.env.grant, bodyOf(c, newComment));
      if (isNew && comment.role === "reviewer") {
        announce(mode, comment);
        sharing.changed();
      }
      return c.json({ id: comment.id });
    })
    .post("/comments/edit", async (c) => {
      const { id, text, replacement } = bodyOf(c, editedComment);
      await review.change(id, (comments) => comments.edit(c.env.grant, id, text, replacement));
      if (c.env.grant.role === "reviewer") announce(mode, review.comments.get(id));
      return c.json({});
    })
    .post("/comments/delete", async (c) => {
      const { id } = bodyOf(c, one);
      await review.change(id, (comments) => comments.delete(c.env.grant, id));
      return c.json({});
    });

  const ownerRoutes = new Hono<RouteEnv>()
    .post("/comments/resolve", async (c) => {
      const { id, resolved } = bodyOf(c, resolution);
      await review.change(id, (comments) => comments.setResolved(comments.threadOf(id).id, resolved));
      return c.json({});
    })
    .post("/request-changes", async (c) => {
      await requestChanges(mode, review, bodyOf(c, changeRequest));
      return c.json({});
    })
    .post("/approve", (c) => {
      approve(mode, review, bodyOf(c, approval));
      return c.json({});
    })
    .post("/cancel", (c) => {
      bodyOf(c, nothing);
      cancel(mode, review);
      return c.json({});
    })
    .post("/refresh", async (c) => {
      bodyOf(c, nothing);
      return c.json({ revision: await review.submitFile() });
    })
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
      sharing.revoke(bodyOf(c, one).id);
      return c.json({});
    })
    .post("/share/stop", (c) => {
      bodyOf(c, nothing);
      sharing.stop();
      return c.json({});
    });

  return { routes, ownerRoutes };
}

function announce({ hub }: Mode, { author, kind, parent, text, quote, replacement, edited }: Comment): void {
  const did = { comment: parent ? "replied" : "commented", replace: "suggested", strike: "struck" }[kind];
  const said = { comment: text, replace: replacement, strike: quote }[kind];
  hub.notify(`${author} ${did}${edited ? " (edited)" : ""}: ${sanitizeLine(said ?? "", 160)}`);
}
