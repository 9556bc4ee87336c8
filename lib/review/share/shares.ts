import type { Config } from "../../config/config.ts";
import type { Server } from "../../http/server.ts";
import type { Session } from "../../hub/session.ts";
import type { Stores } from "../../store/stores.ts";
import type { Notices } from "../../terminal/notices.ts";
import { count } from "../../text/format.ts";
import type { Review } from "../review.ts";
import { shareSchema } from "./schema.ts";
import { type SharedAs, Sharing } from "./sharing.ts";
import { StoredLinks } from "./stored-links.ts";

/** The reasons for a page's close that are not the review's end. */
const RESUMABLE = ["shutdown", "idle"];

interface ShareServices {
  session: Session;
  notices: Notices;
  config: Config;
}

/** The links of all the repository's reviews, served or not. */
export class Shares {
  readonly #services: ShareServices;
  readonly #stored: StoredLinks;
  readonly #open = new Map<string, Sharing>();

  constructor(services: ShareServices, stores: Stores) {
    this.#services = services;
    this.#stored = new StoredLinks(stores.open(shareSchema));
    // The store may close before the server does.
    services.session.onEnd(() => {
      for (const sharing of this.#open.values()) sharing.pause("shutdown");
    });
  }

  /** For a review whose page is about to be served. */
  open(server: Server, review: Review, as: SharedAs): Sharing {
    const { config, notices } = this.#services;
    const sharing = new Sharing({ config, notices, server, stored: this.#stored }, review, as);
    this.#open.set(review.id, sharing);
    return sharing;
  }

  /** Whether the review has a link that works, or that can be resumed. */
  hasLinks(reviewId: string): boolean {
    return this.#stored.links(reviewId).length > 0;
  }

  /** The owner is opening the review's page. */
  shown(reviewId: string): void {
    const unserved = this.#open.get(reviewId)?.describeUnserved();
    if (unserved) this.#services.notices.notify(unserved);
  }

  /** The review's page has closed, or the review has ended without one. */
  closed(reviewId: string, reason: string): void {
    this.#open.get(reviewId)?.pause(reason);
    this.#open.delete(reviewId);
    if (RESUMABLE.includes(reason)) return;
    void this.#services.notices.attempt(() => this.#stored.remove(reviewId), "The review's links were not revoked. ");
  }

  /** Revokes every link to the reviews under `mount`, paused or served by any Pi, and says so. */
  unshare(mount: string): void {
    const stored = this.#stored;
    const shares = stored.sharesUnder(mount);
    const wasShared = shares.some((share) => stored.isOurs(share) || stored.links(share.review).length > 0);
    const elsewhere = shares.filter((share) => stored.otherServer(share)).length;
    // The pages first, since they may have a tunnel that is still starting.
    for (const sharing of this.#open.values()) if (sharing.mountName === mount) sharing.stop();
    for (const { review } of shares) stored.remove(review);
    const others = elsewhere > 0 ? ` That includes ${count(elsewhere, "review")} that another Pi was sharing.` : "";
    this.#services.notices.notify(
      wasShared || others ? `Sharing is off, and every link is revoked.${others}` : "Nothing is shared.",
    );
  }
}
