import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { SignOffs } from "../sign-off.tsx";
import { ThreadCard } from "../thread-card.tsx";
import type { Client, Thread } from "./threads.ts";

interface Props {
  client: Client;
  open: Thread[];
  resolved: Thread[];
  activeId: string | undefined;
  /** On a narrow screen the panel is a bottom sheet, which is raised or collapsed. */
  raised: boolean;
  onRaise(raised: boolean): void;
  onPick(id: string): void;
  /** The form for a new comment. */
  children: ComponentChildren;
}

export function CommentsPanel({
  client,
  open,
  resolved,
  activeId,
  raised,
  onRaise,
  onPick,
  children,
}: Props): JSX.Element {
  const [showResolved, setShowResolved] = useState(false);
  const cards = (threads: Thread[]): JSX.Element[] =>
    threads.map((thread) => (
      <ThreadCard key={thread.first.id} client={client} thread={thread} active={thread.first.id === activeId}>
        <Quote first={thread.first} onPick={onPick} />
      </ThreadCard>
    ));
  const heading = (
    <>
      Comments <span class="badge">{open.length}</span>
    </>
  );

  return (
    <aside class={raised ? "panel raised" : "panel"} aria-label="Comments">
      <h2 class="panel-title">{heading}</h2>
      <button type="button" class="panel-handle" aria-expanded={raised} onClick={() => onRaise(!raised)}>
        {heading}
      </button>
      <div class="panel-body">
        {children}
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
        <div class="threads" tabIndex={0}>
          <SignOffs signOffs={client.state.signOffs} />
          {cards(open)}
          {open.length === 0 && (
            <p class="empty">
              {client.ended
                ? "No open comments."
                : `Select text in the ${client.subject} to comment on it, suggest a replacement or strike it.`}
            </p>
          )}
          {resolved.length > 0 && (
            <button
              type="button"
              class="quiet"
              aria-expanded={showResolved}
              onClick={() => setShowResolved(!showResolved)}
            >
              {showResolved ? "Hide" : "Show"} {resolved.length} resolved
            </button>
          )}
          {showResolved && cards(resolved)}
        </div>
      </div>
    </aside>
  );
}

function Quote({ first, onPick }: { first: Thread["first"]; onPick(id: string): void }): JSX.Element {
  return (
    <>
      {first.span && (
        <button type="button" class={`quote ${first.kind}`} title="Show in the text" onClick={() => onPick(first.id)}>
          <span>{first.quote}</span>
        </button>
      )}
      {first.outdated && (
        <>
          <div class="row">
            <span class="badge warning">Outdated</span>
            <span class="muted">from revision {first.revision}</span>
          </div>
          <div class={`quote ${first.kind}`}>{first.quote}</div>
        </>
      )}
    </>
  );
}
