import { nanoid } from "nanoid";
import type { Config } from "../../config/config.ts";
import type { Mount } from "../../http/mount.ts";
import type { Server } from "../../http/server.ts";
import { shareAddresses } from "../../http/share.ts";
import { Problem } from "../../input/problem.ts";
import { LIMITS, MAX_LINKS } from "../limits.ts";
import type { Review } from "../review.ts";
import type { SharingView } from "./view.ts";

const MINUTE_MS = 60_000;

export interface Link {
  id: string;
  url: string;
}

/** A review's links. They last as long as its page; the names bound to them are stored with the review. */
export class Sharing {
  readonly #config: Config;
  readonly #server: Server;
  readonly #review: Review;
  readonly #writes = new Map<string, number[]>();

  constructor(config: Config, server: Server, review: Review) {
    this.#config = config;
    this.#server = server;
    this.#review = review;
  }

  /** One new link. With `reviewer`, it carries on under the name of someone who has commented before. */
  async link(address: string, reviewer?: string): Promise<Link> {
    if (reviewer !== undefined && !this.#review.comments.nameOf({ id: reviewer, role: "reviewer" })) {
      throw new Problem(404, "There is no such reviewer.");
    }
    const share = await this.#server.share(this.#mount, address);
    if (share.links.size >= MAX_LINKS)
      throw new Problem(429, `A review may have ${MAX_LINKS} links. Revoke one first.`);
    const id = reviewer ?? nanoid(12);
    const url = share.link(id);
    this.changed();
    return { id, url };
  }

  urlOf(id: string): string {
    const url = this.#server.shareOf(this.#mount)?.links.get(id);
    if (!url) throw new Problem(404, "There is no such link.");
    return url;
  }

  revoke(id: string): void {
    if (!this.#server.shareOf(this.#mount)?.revoke(id)) throw new Problem(404, "There is no such link.");
    this.changed();
  }

  /** Returns whether sharing was on. */
  stop(): boolean {
    const mount = this.#review.mount;
    if (!mount || !this.#server.shareOf(mount)) return false;
    this.#server.unshare(mount);
    this.changed();
    return true;
  }

  /** Counts one write against a link's rate. */
  countWrite(id: string): void {
    const now = Date.now();
    const recent = (this.#writes.get(id) ?? []).filter((at) => at > now - MINUTE_MS);
    if (recent.length >= LIMITS.writesPerMinute) {
      throw new Problem(
        429,
        `A link may write ${LIMITS.writesPerMinute} times a minute. Wait a moment, then try again.`,
      );
    }
    this.#writes.set(id, [...recent, now]);
  }

  async view(): Promise<SharingView> {
    const publicUrl = (await this.#config.settings())["share.publicUrl"] ?? null;
    const mount = this.#mount;
    const share = this.#server.shareOf(mount);
    const names = new Map(this.#review.comments.reviewers().map(({ id, name }) => [id, name]));
    const ids = new Set([...(share?.links.keys() ?? []), ...names.keys()]);
    return {
      status: share ? "on" : "off",
      address: share?.address ?? null,
      listensOn: share?.listensOn ?? null,
      publicUrl,
      addresses: shareAddresses(),
      reviewers: [...ids].map((id) => ({
        id,
        name: names.get(id) ?? null,
        url: share?.links.get(id) ?? null,
        connected: mount.streams.count(id) > 0,
      })),
    };
  }

  /** Tells the owner's pages to fetch the list again. Reviewers never learn of each other's links. */
  changed(): void {
    this.#review.mount?.streams.send("sharing", {}, "owner");
  }

  get #mount(): Mount {
    if (!this.#review.mount) throw new Problem(404, "This review has ended.", "gone");
    return this.#review.mount;
  }
}
