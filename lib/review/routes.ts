import { Hono } from "hono";
import * as z from "zod";
import { bodyOf, type Grant, type RouteEnv } from "../http/envelope.ts";
import { freeText } from "../input/validate.ts";
import type { Notices } from "../terminal/notices.ts";
import { sanitizeLine } from "../text/format.ts";
import type { Comment } from "./comments.ts";
import type { ChangeRequest } from "./feedback.ts";
import { LIMITS } from "./limits.ts";
import type { PostFields, Review } from "./review.ts";
import { shareRoutes } from "./share/routes.ts";
import type { Sharing } from "./share/sharing.ts";
import type { ReviewState } from "./view.ts";

export interface Routes {
  routes: Hono<RouteEnv>;
  ownerRoutes: Hono<RouteEnv>;
}

export const words = (what: string, max = LIMITS.text): z.ZodType<string, string> => freeText(what, max);

const id = z.string().max(64);

/** What every post has. Each subject adds how a comment is placed. */
export const postFields = z.object({
  text: words("A comment").default(""),
  name: z.string().max(1000).optional(),
  parent: id.optional(),
  key: id.optional(),
});
const changeRequest = z.object({
  note: words("A note").optional(),
  comments: z.array(id).optional(),
  edits: z.record(id, z.int()).optional(),
});
const editedComment = z.object({ id, text: words("A comment"), replacement: words("A replacement").optional() });
const resolution = z.object({ id, resolved: z.boolean().default(true) });
const byId = z.object({ id });
export const emptyBody = z.object({});

/** The routes that every review has, to which a subject adds its own. */
export function commonRoutes<Post extends PostFields>(
  notices: Notices,
  review: Review<Post>,
  sharing: Sharing,
  post: z.ZodType<Post>,
  requestChanges: (request: ChangeRequest) => Promise<void>,
): Routes {
  const routes = new Hono<RouteEnv>()
    .post("/comments/*", (c, next) => {
      if (c.env.grant.role === "reviewer") sharing.countWrite(c.env.grant.id);
      return next();
    })
    .post("/comments", async (c) => {
      const { comment, isNew } = await review.post(c.env.grant, bodyOf(c, post));
      if (isNew && comment.role === "reviewer") {
        announce(notices, comment);
        sharing.changed();
      }
      return c.json({ id: comment.id });
    })
    .post("/comments/edit", async (c) => {
      const { id, text, replacement } = bodyOf(c, editedComment);
      await review.change(id, (comments) => comments.edit(c.env.grant, id, text, replacement));
      if (c.env.grant.role === "reviewer") announce(notices, review.comments.get(id));
      return c.json({});
    })
    .post("/comments/delete", async (c) => {
      const { id } = bodyOf(c, byId);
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
      await requestChanges(bodyOf(c, changeRequest));
      return c.json({});
    })
    .route("/", shareRoutes(sharing));

  return { routes, ownerRoutes };
}

export async function commonState(
  grant: Grant,
  review: Review,
  sharing: Sharing,
): Promise<Omit<ReviewState, "comments">> {
  const forOwner = grant.role === "owner" ? { sharing: await sharing.view() } : {};
  const you = { id: grant.id, name: review.comments.nameOf(grant) ?? null };
  return { id: review.id, role: grant.role, you, limits: LIMITS, ...forOwner };
}

function announce(notices: Notices, { author, kind, parent, text, quote, replacement, edited }: Comment): void {
  const did = { comment: parent ? "replied" : "commented", replace: "suggested", strike: "struck" }[kind];
  const said = { comment: text, replace: replacement, strike: quote }[kind];
  notices.notify(`${author} ${did}${edited ? " (edited)" : ""}: ${sanitizeLine(said ?? "", 160)}`);
}
