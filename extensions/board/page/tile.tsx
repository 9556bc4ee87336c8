import type { JSX } from "preact";
import type { CardSummary } from "../view.ts";

export function HolderBadge({ holder }: Pick<CardSummary, "holder">): JSX.Element | null {
  if (!holder) return null;
  return (
    <span class={`badge ${holder.alive ? "info" : "bad"}`}>
      {holder.alive ? holder.name : `${holder.name} is dead`}
    </span>
  );
}

export function Badges({ card }: { card: CardSummary }): JSX.Element {
  const { stage, priority, holder, waitsFor, hasPullRequest, notes } = card;
  return (
    <>
      {stage === "ready" && <span class="badge good">ready</span>}
      {stage !== "done" && waitsFor.length > 0 && <span class="badge">after #{waitsFor.join(", #")}</span>}
      {priority !== "normal" && <span class={priority === "high" ? "badge warning" : "badge"}>{priority}</span>}
      <HolderBadge holder={holder} />
      {hasPullRequest && <span class="badge">pull request</span>}
      {notes > 0 && <span class="muted">{notes === 1 ? "1 note" : `${notes} notes`}</span>}
    </>
  );
}

export function Tile({ card }: { card: CardSummary }): JSX.Element {
  return (
    <a class={`tile stack ${card.stage}`} href={`#${card.id}`}>
      <span>
        <span class="muted">#{card.id}</span> {card.title}
      </span>
      <span class="row">
        <Badges card={card} />
      </span>
    </a>
  );
}
