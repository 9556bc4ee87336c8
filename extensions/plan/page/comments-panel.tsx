import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { ThreadCard } from "./thread-card.tsx";
import type { Thread } from "./threads.ts";
import type { Session } from "./use-review.ts";

interface Props {
  session: Session;
  open: Thread[];
  resolved: Thread[];
  activeId: string | undefined;
  /** On a narrow screen the panel is a sheet that can be put away. */
  raised: boolean;
  onRaise(raised: boolean): void;
  onPick(id: string): void;
  /** The form for a new comment. */
  children: ComponentChildren;
}

export function CommentsPanel({
  session,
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
      <ThreadCard
        key={thread.first.id}
        session={session}
        thread={thread}
        active={thread.first.id === activeId}
        onPick={onPick}
      />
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
          {cards(open)}
          {open.length === 0 && (
            <p class="empty">
              {session.ended
                ? "No open comments."
                : "Select text in the plan to comment on it, suggest a replacement or strike it."}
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
