import type { Mount } from "../../http/mount.ts";
import type { Server } from "../../http/server.ts";
import type { Share } from "../../http/share.ts";
import { messageOf } from "../../text/format.ts";
import type { StoredLink, StoredLinks } from "./stored-links.ts";

/** A request asks the store at once. This is for the tabs that only listen. */
const CHECK_MS = 1000;

interface LiveShareHost {
  server: Server;
  stored: StoredLinks;
  mount: Mount;
  review: string;
  onChange(): void;
  /** It has to stop, for a reason that reviewers' pages are told. */
  onEnd(reason: string, failure?: string): void;
}

/** The links that this Pi is serving for one review, kept in step with the store, which other Pis and time change. */
export class LiveShare {
  readonly share: Share;
  readonly #host: LiveShareHost;
  readonly #expiries = new Map<string, number>();
  readonly #timer = setInterval(() => this.check(), CHECK_MS).unref();

  constructor(share: Share, host: LiveShareHost) {
    this.share = share;
    this.#host = host;
  }

  serve({ id, token, expiresAt }: StoredLink): string {
    const { stored, review } = this.#host;
    this.#expiries.set(id, expiresAt);
    return this.share.link(id, token, () => {
      if (stored.isServable(review, id, token)) return true;
      // Now, so that a tab whose poll this is learns why.
      this.check();
      return false;
    });
  }

  stop(reason: string): void {
    clearInterval(this.#timer);
    this.#host.server.shares.unshare(this.#host.mount, reason);
  }

  /** Cuts the links that have been revoked elsewhere or have expired. */
  check(): void {
    const { stored, review, onChange, onEnd } = this.#host;
    try {
      const tokens = new Set(stored.links(review).map(({ token }) => token));
      const ended = [...this.share.links].filter(([, { token }]) => !tokens.has(token));
      for (const [id] of ended)
        this.share.revoke(id, (this.#expiries.get(id) ?? 0) > Date.now() ? "revoked" : "expired");
      const record = stored.share(review);
      if (!record || !stored.isOurs(record)) onEnd(record ? "paused" : "revoked");
      else if (ended.length > 0) onChange();
    } catch (error) {
      onEnd("paused", `Its links could not be checked. ${messageOf(error)}`);
    }
  }
}
