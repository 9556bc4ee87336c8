import type { Config } from "../../config/config.ts";
import type { Server } from "../../http/server.ts";
import type { Session } from "../../hub/session.ts";
import type { Stores } from "../../store/stores.ts";
import type { Notices } from "../../terminal/notices.ts";
import type { Review } from "../review.ts";
import { Sharing } from "./sharing.ts";

interface ShareServices {
  session: Session;
  notices: Notices;
  config: Config;
}

/** What sharing needs to know of a review's subject. */
export interface SharedAs {
  /** The first part of its pages' path. */
  mount: string;
  /** What the person types to open the review. */
  openCommand: string;
  /** What the person types to share it once it is open, such as `/plan share`. */
  shareCommand: string;
}

/** The links of all reviews. */
export class Shares {
  readonly #services: ShareServices;
  readonly #open = new Map<string, { sharing: Sharing; mount: string }>();

  constructor(services: ShareServices, _stores: Stores) {
    this.#services = services;
  }

  /** For a review whose page is about to be served. */
  open(server: Server, review: Review, { mount }: SharedAs): Sharing {
    const sharing = new Sharing(this.#services.config, server, review);
    this.#open.set(review.id, { sharing, mount });
    return sharing;
  }

  /** The owner is opening the review's page. */
  shown(_reviewId: string): void {}

  /** The review's page has closed, or the review has ended without one. */
  closed(reviewId: string, _reason: string): void {
    this.#open.delete(reviewId);
  }

  /** Revokes every link to the reviews under `mount`, and says so. */
  unshare(mount: string): void {
    const stopped = [...this.#open.values()].filter((one) => one.mount === mount && one.sharing.stop());
    this.#services.notices.notify(
      stopped.length > 0 ? "Sharing is off, and every link is revoked." : "Nothing is shared.",
    );
  }
}
