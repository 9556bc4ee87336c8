import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { FailureText, Time } from "../../../lib/web/frame.tsx";
import { useFetched } from "../../../lib/web/use-fetched.ts";
import type { CallResult, Source } from "../sources/view.ts";

export function CallInfo({ source: { kind, outcome, caller, at } }: { source: Source }): JSX.Element {
  return (
    <span class="row facts">
      <span class={kind === "search" ? "badge info" : "badge"}>{kind}</span>
      {outcome !== "ok" && (
        <span class={outcome === "refused" || outcome === "blocked" ? "badge bad" : "badge warning"}>{outcome}</span>
      )}
      {caller === "subagent" && <span>by a subagent</span>}
      <span class="grow" />
      <Time at={at} />
    </span>
  );
}

/** One call, with its result as plain text: exactly what the model read, and nothing that a page can run. */
export function Detail({ source, onBack }: { source: Source; onBack(): void }): JSX.Element {
  const [given, failure] = useFetched<CallResult>(`given/${source.id}`);
  const back = useRef<HTMLButtonElement>(null);
  // The button is visible only on a narrow screen, where this view replaces the list.
  useEffect(() => back.current?.focus(), [source.id]);
  // A refused URL is no link, since a click would send the data that the refusal held back.
  const isLink = source.kind === "fetch" && source.outcome === "ok";
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
    <section class="detail stack" aria-label="What the model was given" tabIndex={0}>
      <button ref={back} type="button" class="back" onClick={onBack}>
        ← All sources
      </button>
      <h2>
        {isLink ? (
          <a href={source.target} target="_blank" rel="noreferrer">
            {source.target}
          </a>
        ) : (
          source.target
        )}
      </h2>
      <CallInfo source={source} />
      <h3 class="muted">What the model was given</h3>
      <FailureText failure={failure} />
      {given ? <pre>{given.text}</pre> : !failure && <p class="muted">Loading…</p>}
      {given?.image && <img src={given.image} alt="What the model was shown" />}
    </section>
  );
}
