import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { SignOff, Verdict } from "../../review/view.ts";
import { Dialog } from "../dialog.tsx";
import { FailureText } from "../frame.tsx";
import { useAction } from "../use-action.ts";
import { useStored } from "../use-stored.ts";
import { useUnposted } from "./unposted.tsx";
import type { ReviewClient } from "./use-review.ts";

const VERDICTS: Record<Verdict, { label: string; tone: string }> = {
  "looks-good": { label: "Looks good", tone: "good" },
  "needs-changes": { label: "Needs changes", tone: "warning" },
};

export function SignOffs({ signOffs }: { signOffs: SignOff[] }): JSX.Element | null {
  if (signOffs.length === 0) return null;
  return (
    <ul class="sign-offs plain-list row" aria-label="Sign-offs">
      {signOffs.map(({ id, name, verdict, outdated }) => (
        <li key={id} class={`badge ${outdated ? "" : VERDICTS[verdict].tone}`}>
          <bdi>{name}</bdi>: {VERDICTS[verdict].label.toLowerCase()}
          {outdated && ", before the last change"}
        </li>
      ))}
    </ul>
  );
}

export function SignOffDialog({ client, onClose }: { client: ReviewClient; onClose(): void }): JSX.Element {
  const { you, signOffs, limits } = client.state;
  // What was on the page when the dialog opened, whatever arrives behind it.
  const [version] = useState(client.state.version);
  const [name = "", setName] = useStored<string>("belay:name");
  const { busy, failure, run } = useAction();
  const unposted = useUnposted(client, "", "");
  const sign = (verdict: Verdict | null) => (): void =>
    run(() => client.send("comments/sign-off", { verdict, version, name: you.name ? undefined : name }).then(onClose));
  return (
    <Dialog title="Sign off" onClose={onClose}>
      <p>
        Say what you think of the {client.subject} as it is now. Everyone in the review sees it. The owner still
        decides.
      </p>
      {!you.name && (
        <input
          type="text"
          data-first
          aria-label="Your name"
          placeholder="Your name"
          autocomplete="name"
          maxLength={limits.name}
          value={name}
          onInput={({ currentTarget }) => setName(currentTarget.value)}
        />
      )}
      {version !== client.state.version && (
        <p class="callout warning">It has changed just now. Close this to read it, or sign off on it as it was.</p>
      )}
      {unposted.length > 0 && (
        <p class="callout warning">You have typed a comment and not posted it, so nobody else sees it.</p>
      )}
      <FailureText failure={failure} />
      <div class="row end">
        {signOffs.some(({ id }) => id === you.id) && (
          <button type="button" class="quiet" disabled={busy} onClick={sign(null)}>
            Take it back
          </button>
        )}
        <button type="button" disabled={busy} onClick={sign("needs-changes")}>
          Needs changes
        </button>
        <button type="button" class="primary" disabled={busy} onClick={sign("looks-good")}>
          Looks good
        </button>
      </div>
    </Dialog>
  );
}
