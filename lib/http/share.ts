import { networkInterfaces } from "node:os";
import { Problem } from "../input/problem.ts";
import type { Listener } from "./listener.ts";
import type { Mount } from "./mount.ts";
import type { TunnelId } from "./tunnels.ts";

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

/** How reviewers come in: straight to an address of this machine, or through a tunnel that leads to it. */
export interface Via {
  address: string;
  tunnel?: TunnelId;
}

export function throughTunnel(tunnel: TunnelId): Via {
  return { address: "127.0.0.1", tunnel };
}

/** One mount on a share listener, with the links that work there. */
export class Share {
  readonly via: Via;
  /** Where it listens, which is where a tunnel has to point. */
  readonly listensOn: string;
  readonly port: number;
  /** What links start with. */
  readonly origin: string;
  readonly links = new Map<string, { url: string; token: string }>();
  readonly #mount: Mount;

  constructor(mount: Mount, via: Via, listener: Listener, publicOrigin: string | undefined) {
    this.#mount = mount;
    this.via = via;
    this.listensOn = listener.origin;
    this.port = listener.port;
    this.origin = publicOrigin ?? listener.origin;
    mount.hold(true);
  }

  /** Serves a link for `id`, in place of any that it had. `isValid` is asked at each of its requests. */
  link(id: string, token: string, isValid?: () => boolean): string {
    this.revoke(id, "revoked");
    const url = this.origin + this.#mount.grant({ id, role: "reviewer", token }, isValid);
    this.links.set(id, { url, token });
    return url;
  }

  revoke(id: string, reason: string): void {
    if (this.links.delete(id)) this.#mount.revoke(id, reason);
  }

  stop(reason: string): void {
    for (const id of this.links.keys()) this.revoke(id, reason);
    this.#mount.hold(false);
  }
}
