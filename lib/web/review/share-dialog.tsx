import type { ComponentChildren, JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { ReviewerView, SharingView } from "../../review/share/view.ts";
import { Dialog } from "../dialog.tsx";
import { FailureText } from "../frame.tsx";
import { useAction } from "../use-action.ts";
import type { ReviewClient } from "./use-review.ts";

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

/** Offers to serve the review's paused links again. Nothing for a reviewer, or where none are paused. @public */
export function ResumeNotice({ client }: { client: ReviewClient }): JSX.Element | null {
  const { busy, failure, run } = useAction();
  if (client.ended || client.state.sharing?.status !== "paused") return null;
  return (
    <div class="callout info row" role="status">
      <span class="grow">This review's links are paused.</span>
      <button type="button" disabled={busy} onClick={() => run(() => client.send("share/resume"))}>
        Resume sharing
      </button>
      <FailureText failure={failure} />
    </div>
  );
}

export function ShareDialog({ client, sharing, onClose, children }: Props): JSX.Element {
  const { addresses, publicUrl, reviewers } = sharing;
  const { limits } = client.state;
  const [picked, setPicked] = useState(publicUrl ? "127.0.0.1" : addresses[0]?.address);
  const [shown, setShown] = useState<string>();
  const { busy, failure, run } = useAction();
  const address = sharing.address ?? picked;
  const link = (reviewer?: string): void =>
    run(async () => setShown((await client.send<{ id: string }>("share", { address, reviewer })).id));

  return (
    <Dialog title="Share this review" onClose={onClose}>
      <p>
        Make one link for each reviewer. A link can read and comment, nothing else: up to {limits.commentsPerLink}{" "}
        comments of {limits.text.toLocaleString()} characters, {limits.writesPerMinute} a minute.
      </p>
      {children}
      <div class="row">
        <select
          class="grow"
          aria-label="Address"
          value={address}
          disabled={sharing.address !== null}
          onChange={({ currentTarget }) => setPicked(currentTarget.value)}
        >
          {addresses.map((one) => (
            <option key={one.address} value={one.address}>
              {one.address} ({one.loopback ? "this machine, or a tunnel" : one.label})
            </option>
          ))}
        </select>
        <button type="button" class="primary" data-first disabled={busy} onClick={() => link()}>
          New link
        </button>
      </div>
      <ExposureNote
        subject={client.subject}
        sharing={sharing}
        loopback={addresses.some((one) => one.address === address && one.loopback)}
      />
      <FailureText failure={failure} />
      {reviewers.length > 0 && (
        <ul class="links">
          {reviewers.map((reviewer) => (
            <li key={reviewer.id} class="stack">
              <div class="row">
                <Presence reviewer={reviewer} />
                <span class="muted grow">
                  {reviewer.connected ? "connected" : reviewer.url ? "not connected" : "no link"}
                </span>
                {reviewer.url ? (
                  <>
                    <button
                      type="button"
                      class="quiet"
                      aria-expanded={shown === reviewer.id}
                      onClick={() => setShown(shown === reviewer.id ? undefined : reviewer.id)}
                    >
                      QR code
                    </button>
                    <button
                      type="button"
                      class="quiet danger"
                      onClick={() => run(() => client.send("share/revoke", { id: reviewer.id }))}
                    >
                      Revoke
                    </button>
                  </>
                ) : (
                  <button type="button" class="quiet" onClick={() => link(reviewer.id)}>
                    Link under this name
                  </button>
                )}
              </div>
              {reviewer.url && <LinkField url={reviewer.url} />}
              {reviewer.url && shown === reviewer.id && (
                <img
                  class="qr"
                  alt="QR code of this link"
                  src={`share/qr?id=${reviewer.id}&link=${reviewer.url.slice(-5, -1)}`}
                />
              )}
            </li>
          ))}
        </ul>
      )}
      {sharing.address && (
        <div class="row end">
          <button type="button" class="danger" onClick={() => run(() => client.send("share/stop"))}>
            Stop sharing
          </button>
        </div>
      )}
    </Dialog>
  );
}

function Presence({ reviewer: { name, connected } }: { reviewer: ReviewerView }): JSX.Element {
  return (
    <bdi class={`presence one-line ${connected ? "connected" : ""}`}>
      {name ?? (connected ? "Guest" : "Unused link")}
    </bdi>
  );
}

function ExposureNote({
  subject,
  sharing: { publicUrl, listensOn },
  loopback,
}: {
  subject: string;
  sharing: SharingView;
  loopback: boolean;
}): JSX.Element {
  const plain = publicUrl ? publicUrl.startsWith("http:") : !loopback;
  return (
    <p class={plain ? "callout warning" : "callout info"}>
      {publicUrl && `Links use ${publicUrl}. ${listensOn ? `Point the tunnel at ${listensOn}. ` : ""}`}
      {plain &&
        `These links are unencrypted HTTP: anyone on the network path can read the ${subject} and use the link. Share on a network that you trust, or through an HTTPS tunnel.`}
      {!plain &&
        !publicUrl &&
        "A link on this address works on this machine only. To reach a colleague through a tunnel, set share.publicUrl."}
    </p>
  );
}

function LinkField({ url }: { url: string }): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState<string>();
  // The owner's page is on loopback, where the clipboard exists. If it refuses, the link is at least selected.
  const copy = (): void => {
    field.current?.select();
    navigator.clipboard.writeText(url).then(
      () => setCopied(url),
      () => {},
    );
  };
  return (
    <div class="row">
      <input ref={field} type="text" class="grow" aria-label="Link" readOnly value={url} />
      <button type="button" onClick={copy}>
        {copied === url ? "Copied" : "Copy"}
      </button>
    </div>
  );
}
