import type { LookupAddress } from "node:dns";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import type { Settings } from "../../../lib/config/settings.ts";

export type AllowedPrivateHosts = Settings["fetch.allowPrivateHosts"];
export type Resolver = (hostname: string) => Promise<LookupAddress[]>;
type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** Clouds' metadata services. Azure's lies in public space. */
const METADATA = ["169.254.169.254", "168.63.129.16", "100.100.100.200", "fd00:ec2::254"];
const EMBEDS_IPV4 = ["::ffff:0:0/96", "64:ff9b::/96"];
const GLOBAL_IPV6 = "2000::/3";
/** Some VPN clients answer every name from here. */
const VPN_RANGE = "198.18.0.0/15";
const KINDS: Readonly<Record<string, string>> = {
  loopback: "loopback",
  private: "private",
  carrierGradeNat: "private",
  linkLocal: "link-local",
  uniqueLocal: "unique-local",
  multicast: "multicast",
};

/** Why no connection may be made to `host`, which resolves to `address`. Nothing if one may. */
export function addressRefusal(host: string, address: string, allowed: AllowedPrivateHosts): string | undefined {
  if (allowed === true) return undefined;
  const parsed = destination(address);
  const kind = kindOf(parsed);
  if (!kind || (allowed || []).some((range) => within(parsed, range))) return undefined;
  const range = within(parsed, VPN_RANGE) ? VPN_RANGE : `${parsed}/${parsed.kind() === "ipv4" ? 32 : 128}`;
  const what = host === address ? `${host} is` : `${host} leads to ${address},`;
  return `${what} a ${kind} address. If it is meant, the user can add "${range}" to fetch.allowPrivateHosts.`;
}

/** The same for a URL whose host is an IP address or localhost, and so needs no DNS lookup. */
export function literalRefusal({ hostname }: URL, allowed: AllowedPrivateHosts): string | undefined {
  const host = hostname.replace(/^\[|\]$/g, "");
  if (/(?:^|\.)localhost\.?$/.test(host)) return addressRefusal(host, "127.0.0.1", allowed);
  return isIP(host) ? addressRefusal(host, host, allowed) : undefined;
}

/** Unwraps an IPv4 address that is embedded in an IPv6 one. */
function destination(address: string): Address {
  const parsed = ipaddr.parse(address);
  const embedsIpv4 = EMBEDS_IPV4.some((range) => within(parsed, range));
  return embedsIpv4 ? ipaddr.fromByteArray(parsed.toByteArray().slice(12)) : parsed;
}

function kindOf(address: Address): string | undefined {
  if (METADATA.includes(address.toString())) return "cloud metadata";
  const isPublic = address.range() === "unicast" && (address.kind() === "ipv4" || within(address, GLOBAL_IPV6));
  return isPublic ? undefined : (KINDS[address.range()] ?? "reserved");
}

function within(address: Address, range: string): boolean {
  const [network, bits] = ipaddr.parseCIDR(range);
  return address.kind() === network.kind() && address.match(network, bits);
}
