import { renderUnicodeCompact } from "uqr";
import { ownAddress, shareAddresses } from "../../http/share.ts";
import type { Session } from "../../hub/session.ts";
import type { Notices } from "../../terminal/notices.ts";
import type { Sharing } from "./sharing.ts";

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
  { word: given, command, subject, title, note }: ShareRequest,
): Promise<void> {
  const before = await sharing.view();
  const address = (given && ownAddress(given)) ?? before.address ?? (await pickAddress(session, before.publicUrl));
  if (!address) return;

  const { url } = await sharing.link(address);
  const { listensOn, publicUrl, addresses } = await sharing.view();
  const reach = publicUrl
    ? `Point the tunnel at ${listensOn}.`
    : addresses.some((one) => one.address === address && one.loopback)
      ? "It works on this machine only, or through a tunnel (see share.publicUrl)."
      : "";
  const lines = [
    `A link to ${title} for one reviewer, who can read and comment:`,
    url,
    renderUnicodeCompact(url, { border: 2 }),
    url.startsWith("http:")
      ? `It is unencrypted HTTP: anyone on the network path can read the ${subject} and use the link.`
      : "",
    reach,
    note,
    `${command} share makes another; ${command} unshare revokes all.`,
  ];
  notices.notify(lines.filter(Boolean).join("\n"));
}

async function pickAddress(session: Session, publicUrl: string | null): Promise<string | undefined> {
  if (publicUrl) return "127.0.0.1";
  const options = shareAddresses().map(
    ({ address, label, loopback }) => `${address}  (${loopback ? "this machine, or a tunnel" : label})`,
  );
  return (await session.ctx.ui.select("Share on which address?", options))?.split(" ")[0];
}
