import type { Needs } from "../../lib/hub/extension.ts";

/** The type of the message that starts the agent on a card. */
export const WORK_MESSAGE = "belay-board-work";
const ENTRY = "belay-board";

type CardServices = Needs<"pi" | "session" | "offers" | "notices">;

interface CardRef {
  id: number;
  title: string;
  /** `/board work` started it, so it goes to review when the agent is done. */
  working?: boolean;
}

/** The card that this conversation works on. It is stored in the Pi session, so reading it opens no database. */
export class CurrentCard {
  readonly #services: CardServices;
  #card: CardRef | undefined;

  constructor(services: CardServices) {
    this.#services = services;
    const entries = services.session.ctx.sessionManager.getEntries();
    const entry = entries.findLast((one) => one.type === "custom" && one.customType === ENTRY);
    this.#card = entry?.type === "custom" ? (entry.data as { card?: CardRef }).card : undefined;
  }

  get card(): CardRef | undefined {
    return this.#card;
  }

  set(card: CardRef | undefined): void {
    const { pi, offers, notices } = this.#services;
    notices.setStatus("board", card && `card ${card.id}`);
    const working = card?.working ?? (card?.id === this.#card?.id ? this.#card?.working : undefined);
    const next = card && { id: card.id, title: card.title, working };
    if (JSON.stringify(next) === JSON.stringify(this.#card)) return;
    this.#card = next;
    pi.appendEntry(ENTRY, { card: this.#card });
    offers.bus?.cardChanged();
  }
}
