import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { TunnelOffer } from "../../http/tunnels.ts";
import type { SharingView } from "../../review/share/view.ts";
import { Dialog } from "../dialog.tsx";
import { FailureText } from "../frame.tsx";
import { useAction } from "../use-action.ts";
import { LinkItem, Presence } from "./share-link.tsx";
import { Resume } from "./share-resume.tsx";
import type { ReviewClient } from "./use-review.ts";
import "./share.css";

interface Props {
  client: ReviewClient;
  sharing: SharingView;
  onClose(): void;
  /** What else the owner should know before they share. */
  children?: ComponentChildren;
}

const NAMED = 3;

/** With the reviewers who are connected. */
export function ShareButton({ sharing, onClick }: { sharing: SharingView | undefined; onClick(): void }): JSX.Element {
  const here = sharing?.reviewers.filter(({ connected }) => connected) ?? [];
  return (
    <>
      <span class="here" role="status" aria-label="Connected reviewers">
        {here.slice(0, NAMED).map((reviewer) => (
          <Presence key={reviewer.id} reviewer={reviewer} />
        ))}
        {here.length > NAMED && `+${here.length - NAMED}`}
      </span>
      <button type="button" onClick={onClick}>
        {sharing?.address ? "Sharing" : "Share"}
      </button>
    </>
  );
}

/** Offers to serve the review's paused links again. Nothing for a reviewer, or where none are paused. */
export function ResumeNotice({ client }: { client: ReviewClient }): JSX.Element | null {
  const { sharing } = client.state;
  return sharing && !client.ended ? <Resume client={client} sharing={sharing} look="notice" /> : null;
}

export function ShareDialog({ client, sharing, onClose, children }: Props): JSX.Element {
  const { addresses, tunnels, publicUrl, reviewers, servedBy } = sharing;
  const { limits } = client.state;
  // An address or a tunnel's id. A tunnel is the default only where the paused links had it.
  const [picked, setPicked] = useState<string>();
  const [shown, setShown] = useState<string>();
  const { busy, failure, run } = useAction();
  const last = [...addresses.map(({ address }) => address), ...tunnels.map(({ id }) => id)].find(
    (one) => one === sharing.paused?.place,
  );
  const usual = last ?? (publicUrl ? "127.0.0.1" : addresses[0]?.address);
  const choice = sharing.tunnel?.id ?? sharing.address ?? picked ?? usual;
  const offered = tunnels.find(({ id }) => id === choice);
  const tunnel = offered ?? sharing.tunnel;
  const place = tunnel ? { tunnel: tunnel.id } : { address: choice };
  const isOn = sharing.address !== null;
  const link = (reviewer?: string): void =>
    run(async () => setShown((await client.send<{ id: string }>("share", { ...place, reviewer })).id));

  return (
    <Dialog title="Share this review" onClose={onClose}>
      <div class="share stack">
        <p>
          Make one link for each reviewer. A link can read and comment, nothing else: up to {limits.commentsPerLink}{" "}
          comments of {limits.text.toLocaleString()} characters, {limits.writesPerMinute} a minute.
        </p>
        {children}
        {servedBy ? (
          <p class="callout info">
            Another Pi (process {servedBy}) is serving this review's links. Make new ones there. You can revoke them
            here.
          </p>
        ) : (
          <>
            <div class="row">
              <select
                class="grow"
                aria-label="Address"
                value={choice}
                disabled={isOn || busy}
                onChange={({ currentTarget }) => setPicked(currentTarget.value)}
              >
                {addresses.map((one) => (
                  <option key={one.address} value={one.address}>
                    {one.address} ({one.loopback ? "this machine" : one.label})
                  </option>
                ))}
                {[...tunnels, ...(tunnel && !offered ? [tunnel] : [])].map(({ id, name }) => (
                  <option key={id} value={id}>
                    Tunnel: {name}
                  </option>
                ))}
              </select>
              <button type="button" class="primary" data-first disabled={busy} onClick={() => link()}>
                {!tunnel || isOn ? "New link" : busy ? "Starting…" : "Start tunnel"}
              </button>
            </div>
            <ExposureNote subject={client.subject} sharing={sharing} choice={choice} tunnel={tunnel} />
          </>
        )}
        <FailureText failure={failure} />
        <Resume client={client} sharing={sharing} look="callout" place={picked && !isOn ? place : undefined} />
        {reviewers.length > 0 && (
          <ul class="links">
            {reviewers.map((reviewer) => (
              <LinkItem
                key={reviewer.id}
                reviewer={reviewer}
                hasCode={shown === reviewer.id}
                onToggleCode={() => setShown(shown === reviewer.id ? undefined : reviewer.id)}
                onRevoke={() => run(() => client.send("share/revoke", { id: reviewer.id }))}
                onLink={() => link(reviewer.id)}
              />
            ))}
          </ul>
        )}
        {(isOn || servedBy || sharing.paused) && (
          <div class="row end">
            <button type="button" class="danger" onClick={() => run(() => client.send("share/stop"))}>
              Stop sharing
            </button>
          </div>
        )}
      </div>
    </Dialog>
  );
}

interface ExposureProps {
  subject: string;
  sharing: SharingView;
  choice: string | undefined;
  tunnel: TunnelOffer | null;
}

/** Who can reach a link that is made the chosen way. */
function ExposureNote({ subject, sharing, choice, tunnel }: ExposureProps): JSX.Element {
  const { addresses, tunnels, reviewers, listensOn } = sharing;
  const publicUrl = tunnel ? null : sharing.publicUrl;
  const isLoopback = addresses.some((one) => one.address === choice && one.loopback);
  const isPlain = tunnel
    ? reviewers.some(({ url }) => url?.startsWith("http:"))
    : (publicUrl?.startsWith("http:") ?? !isLoopback);
  const isLocal = !tunnel && !publicUrl && isLoopback;
  const sentences = [
    tunnel && `${tunnel.reach} The tunnel runs until sharing stops or Pi ends.`,
    publicUrl && `Links use ${publicUrl}.`,
    publicUrl && listensOn && `Point the tunnel at ${listensOn}.`,
    isPlain && `These links are unencrypted HTTP: anyone on the network path can read the ${subject} and use the link.`,
    isPlain && "Share on a network that you trust, or through an HTTPS tunnel.",
    isLocal && "A link on this address works on this machine only.",
    !tunnel &&
      !publicUrl &&
      tunnels.length === 0 &&
      "For a tunnel, install tailscale or cloudflared, or set share.tunnel.",
  ];
  const isWide = isPlain || (tunnel && tunnel.id !== "tailscale");
  return (
    <p class={isWide ? "callout warning" : "callout info"} aria-live="polite">
      {sentences.filter(Boolean).join(" ")}
    </p>
  );
}
