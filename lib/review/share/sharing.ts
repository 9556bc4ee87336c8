import { nanoid } from "nanoid";
import type { Config } from "../../config/config.ts";
import { type Mount, newToken } from "../../http/mount.ts";
import type { Server } from "../../http/server.ts";
import { type Share, shareAddresses, type Via } from "../../http/share.ts";
import { describeTunnel } from "../../http/tunnels.ts";
import { Problem } from "../../input/problem.ts";
import { serial } from "../../runtime/serial.ts";
import type { Notices } from "../../terminal/notices.ts";
import { MAX_LINKS } from "../limits.ts";
import type { Review } from "../review.ts";
import { pausedView, reviewerViews } from "./link-views.ts";
import { LiveShare } from "./live-share.ts";
import { describeResuming, resumeVia } from "./resume-via.ts";
import { describeResumed, namesOf, resumedLine } from "./sentences.ts";
import type { StoredLink, StoredLinks } from "./stored-links.ts";
import type { Resumed, SharingView } from "./view.ts";
import { WriteRate } from "./write-rate.ts";

/** What sharing needs to know of a review's subject. */
export interface SharedAs {
  /** The first part of its pages' path. */
  mount: string;
  /** What the person types to open the review. */
  openCommand: string;
  /** What the person types to share it once it is open, such as `/plan share`. */
  shareCommand: string;
}

interface SharingServices {
  config: Config;
  notices: Notices;
  server: Server;
  stored: StoredLinks;
}

/** The links of a review whose page is served. A link that is stored, and that no Pi serves, is paused. */
export class Sharing {
  readonly #services: SharingServices;
  readonly #review: Review;
  readonly #as: SharedAs;
  readonly #rate = new WriteRate();
  readonly #inTurn = serial();
  readonly #reissued = new Set<string>();
  #live: LiveShare | undefined;
  #failure: string | undefined;
  /** Tells whether sharing was stopped while a tunnel was starting. */
  #stops = 0;

  constructor(services: SharingServices, review: Review, as: SharedAs) {
    this.#services = services;
    this.#review = review;
    this.#as = as;
  }

  get mountName(): string {
    return this.#as.mount;
  }

  /** One new link. With `reviewer`, it carries on under the name of someone who has commented. Paused links stay so. */
  link(via: Via, reviewer?: string): Promise<{ id: string; url: string }> {
    const { stored } = this.#services;
    return this.#inTurn(async () => {
      if (reviewer !== undefined && !this.#nameOf(reviewer)) throw new Problem(404, "There is no such reviewer.");
      const id = reviewer ?? nanoid(12);
      if (stored.links(this.#review.id).filter((link) => link.id !== id).length >= MAX_LINKS)
        throw new Problem(429, `A review may have ${MAX_LINKS} links. Revoke one first.`);
      await this.#review.admit(id);
      await this.#serve(via, ({ origin }) => {
        stored.put(this.#review.id, { id, token: newToken(), origin, tunnel: via.tunnel ?? null });
        this.#reissued.delete(id);
        return [id];
      });
      return { id, url: this.urlOf(id) };
    });
  }

  /** Serves the paused links, and names them in the terminal. Those of another address than today's get new tokens. */
  resume(chosen?: Via): Promise<Resumed> {
    const { stored, notices } = this.#services;
    return this.#inTurn(async () => {
      stored.assertFree(this.#review.id);
      this.#assertPaused();
      const via = chosen ?? this.#resumeVia();
      if (!via) throw new Problem(409, "This machine is on no network now, so the links stay paused.");
      const tunnel = via.tunnel ?? null;
      const reissued = new Set<string>();
      const ids = await this.#serve(via, ({ origin }) =>
        this.#assertPaused().map(({ id, expiresAt, ...was }) => {
          if (was.origin === origin && was.tunnel === tunnel) return id;
          // The old token may since have been sent to whoever has the old address.
          stored.put(this.#review.id, { id, token: newToken(), origin, tunnel }, expiresAt);
          reissued.add(id);
          return id;
        }),
      );
      for (const id of reissued) this.#reissued.add(id);
      const links = ids.map((id) => ({ id, name: this.#nameOf(id), url: this.urlOf(id), reissued: reissued.has(id) }));
      const summary = describeResumed(links);
      notices.notify([summary, ...links.map(resumedLine)].join("\n"), "info", { toChat: false });
      return { links, summary };
    });
  }

  urlOf(id: string): string {
    const url = this.#live?.share.links.get(id)?.url;
    if (!url) throw new Problem(404, "There is no such link.");
    return url;
  }

  revoke(id: string): void {
    // First, so that the link is cut even if the store cannot be written.
    this.#live?.share.revoke(id, "revoked");
    this.changed();
    if (!this.#services.stored.revoke(this.#review.id, id)) throw new Problem(404, "There is no such link.");
  }

  /** Ends every link for good, whether it is live, paused or served by another Pi. */
  stop(): void {
    this.#turnOff("revoked");
    this.#services.stored.remove(this.#review.id);
  }

  /** Stops serving the links, and keeps them. `failure` is what the owner is told of why. */
  pause(reason: string, failure?: string): void {
    const { stored, notices } = this.#services;
    if (!this.#turnOff(reason)) return;
    this.#failure = failure;
    if (failure)
      notices.notify(`Sharing is paused. ${failure}\n${this.#as.shareCommand} resume tries again.`, "warning");
    void notices.attempt(() => stored.release(this.#review.id));
  }

  /** A sentence for the terminal, if the review has links that this Pi is not serving. */
  describeUnserved(): string | undefined {
    const { stored } = this.#services;
    const links = this.#unserved().map(({ id }) => ({ name: this.#nameOf(id) }));
    if (links.length === 0) return undefined;
    const pid = stored.otherServer(stored.share(this.#review.id));
    if (pid) return `Another Pi (process ${pid}) is serving this review's links: ${namesOf(links)}.`;
    const resuming = describeResuming(this.#resumeVia());
    return `This review has paused links: ${namesOf(links)}. ${this.#as.shareCommand} resume brings them back. ${resuming}`;
  }

  /** Counts one write against a link's rate. */
  countWrite(id: string): void {
    this.#rate.count(id);
  }

  async view(): Promise<SharingView> {
    const { config, server, stored } = this.#services;
    const [settings, tunnels] = await Promise.all([config.settings(), server.shares.tunnels()]);
    const servedBy = stored.otherServer(stored.share(this.#review.id)) ?? null;
    const share = this.#live?.share;
    const reviewers = reviewerViews({
      names: this.#review.comments.reviewers(),
      stored: stored.links(this.#review.id),
      share,
      unserved: servedBy ? "elsewhere" : "paused",
      reissued: this.#reissued,
      streams: this.#mount.streams,
    });
    const { via, listensOn } = share ?? {};
    return {
      address: via?.address ?? null,
      tunnel: via?.tunnel ? describeTunnel(via.tunnel) : null,
      listensOn: listensOn ?? null,
      publicUrl: settings["share.publicUrl"] ?? null,
      addresses: shareAddresses(),
      tunnels,
      reviewers,
      paused: pausedView(reviewers, this.#resumeVia(), this.#failure),
      servedBy,
    };
  }

  /** Tells the owner's pages to fetch the list again. Reviewers never learn of each other's links. */
  changed(): void {
    const { streams } = this.#review.mount ?? {};
    for (const id of this.#reissued) if (streams?.count(id)) this.#reissued.delete(id);
    streams?.send("sharing", {}, "owner");
  }

  /** Turns sharing on if it is off, has `write` store links for it, and serves those whose ids it returns. */
  async #serve(via: Via, write: (share: Share) => string[]): Promise<string[]> {
    const { stored } = this.#services;
    const review = this.#review.id;
    this.#live?.check();
    stored.assertFree(review);
    const wasOn = this.#live;
    const { address, tunnel } = wasOn?.share.via ?? via;
    if (address !== via.address || tunnel !== via.tunnel) {
      const where = tunnel ? `through a tunnel (${describeTunnel(tunnel).name})` : `on ${address}`;
      throw new Problem(409, `This review is shared ${where}. Stop sharing first to move it.`);
    }
    const live = wasOn ?? (await this.#turnOn(via));
    const label = shareAddresses().find((one) => one.address === address)?.label ?? null;
    const record = { ...this.#as, review, address, interface: label, port: live.share.port, tunnel: tunnel ?? null };
    try {
      const ids = stored.claim(record, () => write(live.share));
      for (const link of stored.links(review)) if (ids.includes(link.id)) live.serve(link);
      this.#live = live;
      this.#failure = undefined;
      this.changed();
      return ids;
    } catch (error) {
      if (!wasOn) live.stop("paused");
      throw error;
    }
  }

  async #turnOn(via: Via): Promise<LiveShare> {
    const { server, stored } = this.#services;
    const [mount, review, stops] = [this.#mount, this.#review.id, this.#stops];
    const last = stored.share(review);
    const share = await server.shares.share(mount, via, {
      // Also for a new link, so that the paused ones can come back beside it.
      port: last?.address === via.address && !last.tunnel && stored.links(review).length > 0 ? last.port : undefined,
      onLost: (why) => this.pause("paused", why),
    });
    if (stops !== this.#stops) {
      server.shares.unshare(mount, "revoked");
      throw new Problem(409, "Sharing was stopped meanwhile.");
    }
    const onEnd = (reason: string, failure?: string): void => this.pause(reason, failure);
    return new LiveShare(share, { server, stored, mount, review, onChange: () => this.changed(), onEnd });
  }

  /** Returns whether it was on. */
  #turnOff(reason: string): boolean {
    const live = this.#live;
    this.#stops++;
    this.#live = undefined;
    live?.stop(reason);
    this.changed();
    return live !== undefined;
  }

  #unserved(): StoredLink[] {
    return this.#services.stored.links(this.#review.id).filter(({ id }) => !this.#live?.share.links.has(id));
  }

  #assertPaused(): StoredLink[] {
    const links = this.#unserved();
    if (links.length > 0) return links;
    // A diff against another base, for one, is another review.
    const others = new Set(this.#services.stored.pausedUnder(this.#as.mount).map(({ openCommand }) => openCommand));
    const hint = others.size > 0 ? ` Another has: open it first (${[...others].join(", ")}).` : "";
    throw new Problem(409, `This review has no paused links.${hint}`, "nothing-paused");
  }

  #resumeVia(): Via | undefined {
    const last = this.#services.stored.share(this.#review.id);
    return this.#live?.share.via ?? (last && resumeVia(last));
  }

  #nameOf(id: string): string | null {
    return this.#review.comments.nameOf({ id, role: "reviewer" }) ?? null;
  }

  get #mount(): Mount {
    if (!this.#review.mount) throw new Problem(404, "This review has ended.", "gone");
    return this.#review.mount;
  }
}
