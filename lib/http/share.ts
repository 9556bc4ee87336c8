import { networkInterfaces } from "node:os";
import { Problem } from "../input/problem.ts";
import type { Listener } from "./listener.ts";
import type { Mount } from "./mount.ts";

export interface Address {
  address: string;
  /** The interface's name, such as `en0`. */
  label: string;
  loopback: boolean;
}

/** This machine's addresses that a link can name, the likeliest first. */
export function shareAddresses(): Address[] {
  const rank = ({ address, loopback }: Address): number => (loopback ? 2 : 0) + (address.includes(":") ? 1 : 0);
  return Object.entries(networkInterfaces())
    .flatMap(([label, infos = []]) =>
      // A link-local IPv6 address needs a zone, which browsers do not accept in a URL.
      infos.filter(({ scopeid }) => !scopeid).map(({ address, internal }) => ({ address, label, loopback: internal })),
    )
    .sort((a, b) => rank(a) - rank(b));
}

/** The address as this machine spells it. Anything else, `0.0.0.0` included, is refused. */
export function ownAddress(typed: string): string {
  const address = typed === "localhost" ? "127.0.0.1" : typed.toLowerCase().replace(/^\[(.*)\]$/, "$1");
  const known = shareAddresses().map((one) => one.address);
  if (known.includes(address)) return address;
  throw new Problem(400, `${typed} is not an address of this machine. Pick one of: ${known.join(", ")}.`);
}

/** A second listener that carries one mount, for reviewers' tokens only. */
export class Share {
  readonly address: string;
  /** Where it listens, which is where a tunnel has to point. */
  readonly listensOn: string;
  /** What links start with. */
  readonly origin: string;
  readonly links = new Map<string, string>();
  readonly #mount: Mount;
  readonly #listener: Listener;

  constructor(mount: Mount, address: string, listener: Listener, publicOrigin: string | undefined) {
    this.#mount = mount;
    this.#listener = listener;
    this.address = address;
    this.listensOn = listener.origin;
    this.origin = publicOrigin ?? listener.origin;
    mount.hold(true);
  }

  /** A new link for `id`, in place of any that it had. */
  link(id: string): string {
    this.revoke(id);
    const url = this.origin + this.#mount.grant(id, "reviewer");
    this.links.set(id, url);
    return url;
  }

  revoke(id: string): boolean {
    if (!this.links.delete(id)) return false;
    this.#mount.revoke(id, "revoked");
    return true;
  }

  stop(): void {
    for (const id of this.links.keys()) this.revoke(id);
    this.#listener.close();
    this.#mount.hold(false);
  }
}
