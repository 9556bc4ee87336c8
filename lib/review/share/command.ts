import { renderUnicodeCompact } from "uqr";
import { ownAddress, throughTunnel, type Via } from "../../http/share.ts";
import type { Session } from "../../hub/session.ts";
import { Problem } from "../../input/problem.ts";
import type { Notices } from "../../terminal/notices.ts";
import type { Sharing } from "./sharing.ts";
import { LINK_DAYS } from "./stored-links.ts";
import type { SharingView } from "./view.ts";

export interface ShareRequest {
  /** What was typed after `share`: an address, `tunnel` or `resume`. Without one, the person picks. */
  word: string | undefined;
  /** The command that has `share` and `unshare`, such as `/plan`. */
  command: string;
  /** What is reviewed, as a sentence names it: "plan" or "diff". */
  subject: string;
  title: string;
  note?: string;
}

export async function shareInTerminal(
  session: Session,
  notices: Notices,
  sharing: Sharing,
  { word, command, subject, title, note }: ShareRequest,
): Promise<void> {
  if (word === "resume") {
    await sharing.resume();
    if (note) notices.notify(note);
    return;
  }
  const before = await sharing.view();
  const via =
    word && word !== "tunnel" ? { address: ownAddress(word) } : await chooseVia(session, before, Boolean(word));
  if (!via) return;
  if (via.tunnel && !before.tunnel) notices.notify("Starting the tunnel…");

  const { url } = await sharing.link(via);
  const lines = [
    `A link to ${title} for one reviewer, who can read and comment for ${LINK_DAYS} days:`,
    url,
    renderUnicodeCompact(url, { border: 2 }),
    url.startsWith("http:")
      ? `It is unencrypted HTTP: anyone on the network path can read the ${subject} and use the link.`
      : "",
    reachOf(await sharing.view()),
    note,
    sharing.describeUnserved(),
    `${command} share makes another; ${command} unshare revokes all.`,
  ];
  notices.notify(lines.filter(Boolean).join("\n"));
}

/** A tunnel is always picked from a list, even of one, so that the person reads who can reach it first. */
async function chooseVia(session: Session, view: SharingView, onlyTunnels: boolean): Promise<Via | undefined> {
  const { address, addresses, tunnel, tunnels, publicUrl } = view;
  if (tunnel) return throughTunnel(tunnel.id);
  if (address && !onlyTunnels) return { address };
  if (address) throw new Problem(409, `This review is shared on ${address}. Stop sharing first to move it.`);
  const options = new Map<string, Via>();
  if (!onlyTunnels) {
    // With a command of their own, that address is the command's.
    if (publicUrl && !tunnels.some(({ id }) => id === "command")) return { address: "127.0.0.1" };
    for (const { address, label, loopback } of addresses) {
      options.set(`${address}  (${loopback ? "this machine only" : label})`, { address });
    }
  }
  for (const { id, name, reach } of tunnels) options.set(`${name}: ${reach}`, throughTunnel(id));
  if (options.size === 0) {
    throw new Problem(409, "No tunnel was found. Install tailscale or cloudflared, or set share.tunnel in belay.json.");
  }
  const title = onlyTunnels ? "Start which tunnel?" : "Share on which address?";
  return options.get((await session.ctx.ui.select(title, [...options.keys()])) ?? "");
}

function reachOf({ address, addresses, tunnel, publicUrl, listensOn }: SharingView): string {
  if (tunnel) return tunnel.reach;
  if (publicUrl) return `Point the tunnel at ${listensOn}.`;
  return addresses.some((one) => one.address === address && one.loopback) ? "It works on this machine only." : "";
}
