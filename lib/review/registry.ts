import type { RemoteTurn } from "../ask/remote-turn.ts";
import type { Config } from "../config/config.ts";
import type { Page } from "../http/pages.ts";
import type { Server } from "../http/server.ts";
import type { Session } from "../hub/session.ts";
import { Problem } from "../input/problem.ts";
import { serial } from "../runtime/serial.ts";
import type { Store } from "../store/store.ts";
import type { Stores } from "../store/stores.ts";
import type { Notices } from "../terminal/notices.ts";
import { Comments } from "./comments.ts";
import type { Review } from "./review.ts";
import type { Routes } from "./routes.ts";
import { reviewSchema } from "./schema.ts";
import { type ShareRequest, shareInTerminal } from "./share/command.ts";
import { Sharing } from "./share/sharing.ts";

/** A kind of thing that is reviewed, such as plans. */
export interface Subject<Kind extends Review> {
  /** The first part of its pages' path. */
  mount: string;
  page: Page;
  routes(review: Kind, sharing: Sharing): Routes;
  /** What the person types to open `review`. */
  command(review: Kind): string;
  /** A tab came or went, or the page closed. */
  onPresence?(review: Kind): void;
}

export interface ServedReview<Kind extends Review = Review> {
  subject: Subject<Kind>;
  review: Kind;
  /** The owner's. */
  url: string;
  sharing: Sharing;
}

interface RegistryServices {
  session: Session;
  remote: RemoteTurn;
  notices: Notices;
  config: Config;
  server(): Promise<Server>;
}

/** Every review whose page this conversation is serving, of any subject. A review leaves it when its mount closes. */
export class ReviewRegistry {
  readonly #services: RegistryServices;
  readonly #store: Store;
  readonly #served = new Map<Review, ServedReview>();
  /** Mounting takes a moment, and two callers must not each mount the same review. */
  readonly #inTurn = serial();

  constructor(services: RegistryServices, stores: Stores) {
    this.#services = services;
    this.#store = stores.open(reviewSchema);
  }

  /** All subjects share one table of comments, so a review's `id` has to be unique among them all. */
  commentsOf(id: string): Comments {
    return new Comments(this.#store, id);
  }

  served<Kind extends Review>(subject: Subject<Kind>): ServedReview<Kind>[] {
    return [...this.#served.values()].filter((one): one is ServedReview<Kind> => one.subject === subject);
  }

  /** Mounts the review's page, unless it is mounted. */
  serve<Kind extends Review>(subject: Subject<Kind>, review: Kind): Promise<ServedReview<Kind>> {
    return this.#inTurn(() => {
      this.#services.remote.assertLocalTurn();
      return this.served(subject).find((one) => one.review === review) ?? this.#mount(subject, review);
    });
  }

  /** Opens the page in the person's browser, unless a tab has it. */
  async show({ review }: ServedReview): Promise<void> {
    const server = await this.#services.server();
    if (review.mount) await server.show(review.mount);
  }

  /** For a link that is about to be followed. */
  urlOf({ review, url }: ServedReview): string {
    review.mount?.expectOwner();
    return url;
  }

  /** Makes a link for one reviewer, and prints it. */
  share({ sharing }: ServedReview, request: ShareRequest): Promise<void> {
    return shareInTerminal(this.#services.session, this.#services.notices, sharing, request);
  }

  /** Revokes every link to the subject's reviews, and says so. */
  unshare<Kind extends Review>(subject: Subject<Kind>): void {
    const stopped = this.served(subject).filter(({ sharing }) => sharing.stop());
    this.#services.notices.notify(
      stopped.length > 0 ? "Sharing is off, and every link is revoked." : "Nothing is shared.",
    );
  }

  async #mount<Kind extends Review>(subject: Subject<Kind>, review: Kind): Promise<ServedReview<Kind>> {
    const { session, notices, config } = this.#services;
    const command = subject.command(review);
    if (!session.ctx.hasUI)
      throw new Problem(409, `A review needs a Pi that stays open. Run pi here, then ${command}.`);
    const server = await this.#services.server();
    const sharing = new Sharing(config, server, review);
    review.mount = await server.mount({
      name: subject.mount,
      page: subject.page,
      methods: ["GET", "HEAD", "POST"],
      ...subject.routes(review, sharing),
      onPresence: () => {
        sharing.changed();
        subject.onPresence?.(review);
      },
      onClose: (reason) => {
        review.mount = undefined;
        this.#served.delete(review);
        subject.onPresence?.(review);
        if (reason === "idle") notices.notify(`The review page closed after its last tab. ${command} opens it again.`);
      },
    });
    const served = { subject, review, url: review.mount.url, sharing };
    this.#served.set(review, served);
    return served;
  }
}
