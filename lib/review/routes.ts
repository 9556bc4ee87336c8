import { Hono } from "hono";
import * as z from "zod";
import { bodyOf, type Grant, type RouteEnv } from "../http/envelope.ts";
import { Problem } from "../input/problem.ts";
import { freeText } from "../input/validate.ts";
import type { Notices } from "../terminal/notices.ts";
import { count, sanitizeLine, stripControlChars } from "../text/format.ts";
import type { ReviewAgent } from "./agent/agent.ts";
import type { ChangeRequest } from "./agent/feedback.ts";
import type { Comment } from "./comments.ts";
import { LIMITS } from "./limits.ts";
import type { PostFields, Review } from "./review.ts";
import { shareRoutes } from "./share/routes.ts";
import type { Sharing } from "./share/sharing.ts";
import type { ReviewState } from "./view.ts";

export interface Routes {
  routes: Hono<RouteEnv>;
  ownerRoutes: Hono<RouteEnv>;
}

/** What the routes of a review's page work with. */
export interface PageServices {
  notices: Notices;
  agent: ReviewAgent;
  sharing: Sharing;
  /** What the person types to open the review. */
  command: string;
}

export const words = (what: string, max = LIMITS.text): z.ZodType<string, string> => freeText(what, max);

/** Not trimmed, since it may be code. */
export const replacementText = z
  .string()
  .max(LIMITS.text, `A replacement may have ${count(LIMITS.text, "character")} at most.`)
  .transform(stripControlChars);

const id = z.string().max(64);
const name = z.string().max(1000).optional();

/** What every post has. Each subject adds how a comment is placed. */
export const postFields = z.object({
  text: words("A comment").default(""),
  name,
  parent: id.optional(),
  key: id.optional(),
  images: z.array(id).max(LIMITS.images, `A comment may have ${LIMITS.images} screenshots.`).optional(),
});

export function saysSomething({ text, images = [] }: Pick<PostFields, "text" | "images">): boolean {
  return text !== "" || images.length > 0;
}

const choices = { comments: z.array(id).optional(), edits: z.record(id, z.int()).optional() };
const changeRequest = z.object({ note: words("A note").optional(), offered: z.array(id).optional(), ...choices });
const question = z.object({ id, ...choices });
const editedComment = z.object({ id, text: words("A comment"), replacement: replacementText.optional() });
const resolution = z.object({ id, resolved: z.boolean().default(true) });
const signOff = z.object({ verdict: z.enum(["looks-good", "needs-changes"]).nullable(), name, version: id.optional() });
const draft = { tab: id, value: z.unknown().optional() };
const draftChanges = z.object({
  drafts: z.array(z.object({ slot: z.string().max(4200), ...draft, replaces: z.object(draft).optional() })),
});
const byId = z.object({ id });
const newImage = z.object({ data: z.base64() });
export const emptyBody = z.object({});

/** The routes that every review has, to which a subject adds its own. */
export function commonRoutes<Post extends PostFields>(
  { notices, agent, sharing, command }: PageServices,
  review: Review<Post>,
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
    })
    .post("/comments/sign-off", async (c) => {
      const { verdict, name, version } = bodyOf(c, signOff);
      if (c.env.grant.role !== "reviewer") throw new Problem(400, "Only a reviewer signs off. The owner decides.");
      const who = review.comments.signOff(c.env.grant, name, verdict, version ?? (await review.version()));
      const said = verdict
        ? `signed off on the ${review.noun}: ${verdict.replace("-", " ")}`
        : "took their sign-off back";
      notices.notify(`${who} ${said}.`);
      review.changed();
      return c.json({});
    })
    .get("/drafts", (c) =>
      c.json({ drafts: review.drafts.list(c.env.grant.id), posted: review.drafts.postedKeys(c.env.grant.id) }),
    )
    .post("/drafts", (c) => {
      review.drafts.save(c.env.grant.id, bodyOf(c, draftChanges).drafts);
      return c.json({});
    })
    .get("/images", (c) => {
      const image = review.images.get(c.req.query("id") ?? "");
      if (!image || (!image.comment && c.env.grant.role !== "owner")) throw new Problem(404, "There is no such image.");
      return c.body(Buffer.from(image.data, "base64"), 200, { "Content-Type": image.mimeType });
    });

  const ownerRoutes = new Hono<RouteEnv>()
    .post("/comments/resolve", async (c) => {
      const { id, resolved } = bodyOf(c, resolution);
      await review.change(id, (comments) => comments.setResolved(comments.threadOf(id).id, resolved));
      return c.json({});
    })
    .post("/request-changes", async (c) => {
      await requestChanges(bodyOf(c, changeRequest));
      review.changed();
      return c.json({});
    })
    .post("/ask", async (c) => {
      const { id, ...request } = bodyOf(c, question);
      await agent.ask(review, id, request);
      return c.json({});
    })
    .post("/check", (c) => {
      bodyOf(c, emptyBody);
      void agent.check(review, command);
      return c.json({});
    })
    .post("/images", async (c) => c.json({ id: await review.images.add(bodyOf(c, newImage).data) }))
    .route("/", shareRoutes(sharing));

  return { routes, ownerRoutes };
}

/** `POST finish`, for a subject that no decision ends. */
export function addFinishRoute({ ownerRoutes }: Routes, review: Review): void {
  ownerRoutes.post("/finish", (c) => {
    bodyOf(c, emptyBody);
    review.mount?.close("finished");
    return c.json({});
  });
}

export async function commonState(
  { sharing, agent }: PageServices,
  review: Review,
  grant: Grant,
  version: string,
): Promise<Omit<ReviewState, "comments">> {
  const forOwner = grant.role === "owner" ? { sharing: await sharing.view() } : {};
  const signOffs = review.comments
    .reviewers()
    .flatMap(({ id, name, verdict, version: on }) => (verdict ? { id, name, verdict, outdated: on !== version } : []));
  return {
    id: review.id,
    role: grant.role,
    you: { id: grant.id, name: review.comments.nameOf(grant) ?? null },
    limits: LIMITS,
    agent: agent.viewOf(review),
    version,
    signOffs,
    ...forOwner,
  };
}

function announce(notices: Notices, { author, kind, parent, text, quote, replacement, edited }: Comment): void {
  const did = { comment: parent ? "replied" : "commented", replace: "suggested", strike: "struck" }[kind];
  const said = { comment: text, replace: replacement, strike: quote }[kind];
  notices.notify(`${author} ${did}${edited ? " (edited)" : ""}: ${sanitizeLine(said ?? "", 160)}`);
}
