import { type Context, Hono } from "hono";
import * as z from "zod";
import { bodyOf, type RouteEnv } from "../../../lib/http/envelope.ts";
import { isProblem, Problem } from "../../../lib/input/problem.ts";
import { emptyBody } from "../../../lib/review/routes.ts";
import { messageOf } from "../../../lib/text/format.ts";
import type { Listing } from "./changes.ts";
import { imagesOf } from "./images.ts";
import type { DiffReview } from "./review.ts";
import type { ChangedFile } from "./view.ts";
import { textsOf } from "./withheld.ts";

export const fileVersion = z.object({ path: z.string().min(1).max(4096), version: z.string().max(64) });
const viewedMark = fileVersion.extend({ viewed: z.boolean().default(true) });
export const someFiles = z.object({ files: z.array(fileVersion) });

/** What git says may name the owner's folders. */
export function safeMessage(error: unknown, isOwner: boolean): string {
  return isOwner || (isProblem(error) && error.code)
    ? messageOf(error)
    : "The owner's Pi cannot read this diff at the moment.";
}

/** The routes that read one file, and those that note what a person has read. */
export function fileRoutes(review: DiffReview): Hono<RouteEnv> {
  const { comparison, withheld, looks } = review;
  const safely = async (c: Context<RouteEnv>, work: () => Promise<object>): Promise<Response> => {
    try {
      return c.json(await work());
    } catch (error) {
      const { status = 409, code } = isProblem(error) ? error : {};
      throw new Problem(status, safeMessage(error, c.env.grant.role === "owner"), code);
    }
  };
  const asked = (c: Context<RouteEnv>): Promise<[ChangedFile, Listing]> =>
    withheld.find(c.env.grant.role, c.req.query("path") ?? "");
  const noting = (c: Context<RouteEnv>, work: () => Promise<void>): Promise<Response> =>
    safely(c, async () => {
      await work();
      review.mount?.streams.send("review", {}, c.env.grant.role);
      return {};
    });

  return new Hono<RouteEnv>()
    .get("/file", (c) =>
      safely(c, async () => {
        const { grant } = c.env;
        const found = await asked(c);
        const isOlder = c.req.query("since") !== undefined;
        const answer = await (isOlder ? looks.diffSince(grant, ...found) : comparison.diff(...found));
        if (grant.role !== "owner")
          await withheld.assertShown(...found, { ...answer, texts: textsOf(answer), isOlder });
        return answer;
      }),
    )
    .get("/file/images", (c) =>
      safely(c, async () => {
        const found = await asked(c);
        const { sources: texts, ...images } = await imagesOf(comparison, ...found);
        if (c.env.grant.role !== "owner") await withheld.assertShown(...found, { version: images.version, texts });
        return images;
      }),
    )
    .post("/looks/visit", (c) => {
      bodyOf(c, emptyBody);
      return noting(c, () => looks.visit(c.env.grant));
    })
    .post("/looks/shown", (c) => {
      const { files } = bodyOf(c, someFiles);
      return safely(c, () => looks.saw(c.env.grant, files).then(() => ({})));
    })
    .post("/looks/all", (c) => {
      const { files } = bodyOf(c, someFiles.partial());
      return noting(c, async () => (await looks.takeAll(c.env.grant, files))());
    })
    .post("/looks/viewed", (c) => {
      const { viewed, ...file } = bodyOf(c, viewedMark);
      return noting(c, () => looks.setViewed(c.env.grant, file, viewed));
    });
}
