import { shareAddresses, throughTunnel, type Via } from "../../http/share.ts";
import { describeTunnel } from "../../http/tunnels.ts";
import type { ShareRecord } from "./stored-links.ts";

/** The way that the review was last shared, or the nearest to it. Nothing on a machine that has left every network. */
export function resumeVia({ address, interface: label, tunnel }: ShareRecord): Via | undefined {
  if (tunnel) return throughTunnel(tunnel);
  const addresses = shareAddresses();
  // What was for this machine only never moves to a network, and a colleague has no use for a loopback link.
  const alike = addresses.filter(({ loopback }) => loopback === /^(?:127\.|::1$)/.test(address));
  const found = alike.find((one) => one.address === address) ?? alike.find((one) => one.label === label) ?? alike[0];
  return found && { address: found.address };
}

/** What the owner is told before they resume. */
export function describeResuming(via: Via | undefined): string {
  if (!via) return "This machine is on no network now.";
  if (!via.tunnel) return `Resuming serves them on ${via.address}.`;
  const { name, reach } = describeTunnel(via.tunnel);
  return `Resuming serves them through a tunnel (${name}). ${reach}`;
}
