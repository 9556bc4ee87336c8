import { nanoid } from "nanoid";
import type { TunnelId } from "../../http/tunnels.ts";
import { Problem } from "../../input/problem.ts";
import { identityOf, isAlive } from "../../runtime/process.ts";
import { DAY_MS } from "../../runtime/time.ts";
import type { Store } from "../../store/store.ts";

export const LINK_DAYS = 7;
const LINK_MS = LINK_DAYS * DAY_MS;

/** Where a review was last shared. */
export interface ShareRecord {
  review: string;
  mount: string;
  openCommand: string;
  address: string;
  /** The name of the address's interface, by which its successor is found. */
  interface: string | null;
  port: number;
  tunnel: TunnelId | null;
}

export interface StoredShare extends ShareRecord {
  holder: string | null;
  lease: string | null;
  expiresAt: number;
}

export interface StoredLink {
  id: string;
  token: string;
  /** With `tunnel`, what it was issued for. Tailscale Serve and Funnel have one origin, and very different reach. */
  origin: string;
  tunnel: TunnelId | null;
  expiresAt: number;
}

/** The repository's links, which all its Pis read. A link that is not here has ended for good. */
export class StoredLinks {
  readonly #store: Store;
  readonly #holder = identityOf(process.pid) ?? "";
  readonly #lease = nanoid();

  constructor(store: Store) {
    this.#store = store;
  }

  share(review: string): StoredShare | undefined {
    return this.#store.get("SELECT * FROM shares WHERE review = ? AND expiresAt > ?", review, Date.now());
  }

  sharesUnder(mount: string): StoredShare[] {
    return this.#store.all("SELECT * FROM shares WHERE mount = ? AND expiresAt > ?", mount, Date.now());
  }

  /** Those with links that no Pi serves. */
  pausedUnder(mount: string): StoredShare[] {
    const isServed = (share: StoredShare): boolean => this.isOurs(share) || this.otherServer(share) !== undefined;
    return this.sharesUnder(mount).filter((share) => !isServed(share) && this.links(share.review).length > 0);
  }

  links(review: string): StoredLink[] {
    const sql = "SELECT * FROM shareLinks WHERE review = ? AND expiresAt > ? ORDER BY rowid";
    return this.#store.all(sql, review, Date.now());
  }

  /** Whether this session may serve the link now. */
  isServable(review: string, id: string, token: string): boolean {
    const sql = `SELECT 1 FROM shareLinks JOIN shares USING (review)
      WHERE review = ? AND id = ? AND token = ? AND lease = ? AND shareLinks.expiresAt > ?`;
    return Boolean(this.#store.get(sql, review, id, token, this.#lease, Date.now()));
  }

  isOurs(share: StoredShare): boolean {
    return share.lease === this.#lease;
  }

  /** The id of the other Pi process that serves the share. One that was killed has left its name, and serves nothing. */
  otherServer(share: StoredShare | undefined): number | undefined {
    const holder = share?.holder;
    return holder && holder !== this.#holder && isAlive(holder) ? Number.parseInt(holder, 10) : undefined;
  }

  assertFree(review: string): void {
    const pid = this.otherServer(this.share(review));
    if (pid === undefined) return;
    const message = `Another Pi (process ${pid}) is serving this review's links. Share from there, or quit it first.`;
    throw new Problem(409, message, "elsewhere");
  }

  /** Makes this session the one that serves the review, and runs `work` in the same transaction. */
  claim<Result>(record: ShareRecord, work: () => Result): Result {
    const { review, mount, openCommand, address, port, tunnel } = record;
    return this.#store.transaction(() => {
      this.assertFree(review);
      for (const table of ["shares", "shareLinks"])
        this.#store.run(`DELETE FROM ${table} WHERE expiresAt <= ?`, Date.now());
      const expiresAt = this.share(review)?.expiresAt ?? 0;
      const row = [
        review,
        mount,
        openCommand,
        address,
        record.interface,
        port,
        tunnel,
        this.#holder,
        this.#lease,
        expiresAt,
      ];
      this.#store.run("INSERT OR REPLACE INTO shares VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", ...row);
      return work();
    });
  }

  /** Call it inside `claim`. A link that is only reissued keeps its `expiresAt`. */
  put(review: string, link: Omit<StoredLink, "expiresAt">, expiresAt = Date.now() + LINK_MS): void {
    const sql = `INSERT INTO shareLinks VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
      SET token = excluded.token, origin = excluded.origin, tunnel = excluded.tunnel, expiresAt = excluded.expiresAt`;
    this.#store.run(sql, review, link.id, link.token, link.origin, link.tunnel, expiresAt);
    this.#store.run("UPDATE shares SET expiresAt = max(expiresAt, ?) WHERE review = ?", expiresAt, review);
  }

  /** Leaves the review's links for any Pi to resume. */
  release(review: string): void {
    this.#store.run(
      "UPDATE shares SET holder = NULL, lease = NULL WHERE review = ? AND lease = ?",
      review,
      this.#lease,
    );
  }

  /** Returns whether there was such a link. */
  revoke(review: string, id: string): boolean {
    return this.#store.run("DELETE FROM shareLinks WHERE review = ? AND id = ?", review, id) > 0;
  }

  /** Ends all the review's links. */
  remove(review: string): void {
    // Most reviews were never shared, and their end should need no write.
    if (!this.#store.get("SELECT 1 FROM shares WHERE review = ?", review)) return;
    this.#store.transaction(() => {
      for (const table of ["shares", "shareLinks"]) this.#store.run(`DELETE FROM ${table} WHERE review = ?`, review);
    });
  }
}
