import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Resumed, SharingView } from "../../review/share/view.ts";
import { Failure } from "../api.ts";
import { FailureText } from "../frame.tsx";
import { useAction } from "../use-action.ts";
import type { ReviewClient } from "./use-review.ts";

interface Props {
  client: ReviewClient;
  sharing: SharingView;
  /** How it is set off from what is around it. */
  look: "notice" | "callout";
  /** Where to resume, if not where the links were. */
  place?: object;
}

/** Names the paused links and offers to resume them, then says which have to be sent again. */
export function Resume({ client, sharing: { paused, address }, look, place }: Props): JSX.Element | null {
  const { busy, failure, run } = useAction();
  const [resumed, setResumed] = useState<Resumed>();
  const resume = (): void => run(async () => setResumed(await client.send<Resumed>("share/resume", place)));

  if (paused) {
    // A tunnel's last lines would push the review off the screen.
    const why = look === "notice" ? paused.failure?.replace(/ Its last words:.*/s, "") : paused.failure;
    return (
      <div class={`share-resume row ${look} ${paused.failure ? "warning" : "info"}`} role="status">
        <span class="grow">
          Paused links: <bdi>{paused.names}</bdi>.{" "}
          {place ? "Resuming serves them the way that is chosen above." : paused.resuming}
        </span>
        <button type="button" disabled={busy} onClick={resume}>
          {busy ? "Resuming…" : "Resume sharing"}
        </button>
        <FailureText failure={failure ?? (why ? new Failure(why) : undefined)} />
      </div>
    );
  }
  if (!resumed || !address) return null;
  const hasNew = resumed.links.some(({ reissued }) => reissued);
  return (
    <div class={`share-resume row ${look} ${hasNew ? "warning" : "good"}`} role="status">
      <span class="grow">
        {resumed.summary} {hasNew && look === "notice" && "The new links are under Sharing."}
      </span>
      <button type="button" class="quiet" onClick={() => setResumed(undefined)}>
        Dismiss
      </button>
    </div>
  );
}
