import type { Page } from "../http/pages.ts";
import type { Services } from "../hub/services.ts";
import { Problem } from "../input/problem.ts";
import type { Review } from "./review.ts";
import type { Routes } from "./routes.ts";
import { Sharing } from "./sharing.ts";

export interface ServedReview {
  url: string;
  sharing: Sharing;
}

interface Serving {
  /** The mount's. */
  name: string;
  page: Page;
  /** What the person types to open this review. */
  command: string;
  routes(sharing: Sharing): Routes;
  onPresence?(): void;
  onClose(): void;
}

/** Mounts the review's page. */
export async function serveReview(services: Services, review: Review, serving: Serving): Promise<ServedReview> {
  const { name, page, command } = serving;
  if (!services.session.ctx.hasUI)
    throw new Problem(409, `A review needs a Pi that stays open. Run pi here, then ${command}.`);
  const server = await services.server();
  const sharing = new Sharing(services, server, review);
  review.mount = await server.mount({
    name,
    page,
    methods: ["GET", "HEAD", "POST"],
    ...serving.routes(sharing),
    onPresence: () => {
      sharing.changed();
      serving.onPresence?.();
    },
    onClose: (reason) => {
      review.mount = undefined;
      serving.onClose();
      if (reason === "idle")
        services.notices.notify(`The review page closed after its last tab. ${command} opens it again.`);
    },
  });
  return { url: review.mount.url, sharing };
}
