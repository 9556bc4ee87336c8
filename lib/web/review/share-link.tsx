import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { ReviewerView } from "../../review/share/view.ts";

interface Props {
  reviewer: ReviewerView;
  hasCode: boolean;
  onToggleCode(): void;
  onRevoke(): void;
  onLink(): void;
}

const STATES = { live: "not connected", paused: "paused", elsewhere: "in another Pi" };
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** One reviewer in the share dialog. */
export function LinkItem({ reviewer, hasCode, onToggleCode, onRevoke, onLink }: Props): JSX.Element {
  const { id, link, url, connected, expiresAt, reissued } = reviewer;
  return (
    <li class="stack">
      <div class="row">
        <Presence reviewer={reviewer} />
        {reissued && <span class="badge warning">Send again</span>}
        <span class="muted grow share-state">
          {connected ? "connected" : link ? STATES[link] : "no link"}
          {expiresAt && ` · ends ${DAY.format(expiresAt)}`}
        </span>
        <span class="row">
          {url && (
            <button type="button" class="quiet" aria-expanded={hasCode} onClick={onToggleCode}>
              QR code
            </button>
          )}
          <button type="button" class={link ? "quiet danger" : "quiet"} onClick={link ? onRevoke : onLink}>
            {link ? "Revoke" : "Link under this name"}
          </button>
        </span>
      </div>
      {url && <LinkField url={url} />}
      {url && hasCode && (
        <img class="qr" alt="QR code of this link" src={`share/qr?id=${id}&link=${url.slice(-5, -1)}`} />
      )}
    </li>
  );
}

export function Presence({ reviewer: { name, connected } }: { reviewer: ReviewerView }): JSX.Element {
  return (
    <bdi class={`presence one-line ${connected ? "connected" : ""}`}>
      {name ?? (connected ? "Guest" : "Unused link")}
    </bdi>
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
