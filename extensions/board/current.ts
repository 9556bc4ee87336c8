import type { Extension } from "../../lib/hub/extension.ts";

/** The message that sets the agent to work on a card. */
export const WORK = "belay-board-work";
const ENTRY = "belay-board";

export interface Held {
  id: number;
  title: string;
  /** `/board work` started it, so it goes to review when the agent is done. */
  working?: boolean;
}

/** The card that this conversation works on. It is noted in the Pi session, so that others need not open the board. */
export class Current {
  readonly extension: Extension;
  #card: Held | undefined;

  constructor(extension: Extension) {
    this.extension = extension;
    const entries = extension.session.ctx.sessionManager.getEntries();
    const entry = entries.findLast((one) => one.type === "custom" && one.customType === ENTRY);
    this.#card = entry?.type === "custom" ? (entry.data as { card?: Held }).card : undefined;
  }

  get card(): Held | undefined {
    return this.#card;
  }

  set(held: Held | undefined): void {
    const { pi, offers, notices } = this.extension;
    notices.setStatus("board", held && `card ${held.id}`);
    const working = held?.working ?? (held?.id === this.#card?.id ? this.#card?.working : undefined);
    const next = held && { id: held.id, title: held.title, working };
    if (JSON.stringify(next) === JSON.stringify(this.#card)) return;
    this.#card = next;
    pi.appendEntry(ENTRY, { card: this.#card });
    offers.bus?.cardChanged();
  }
}
