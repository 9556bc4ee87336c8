import type { Session } from "../../hub/session.ts";
import type { Notices } from "../../terminal/notices.ts";

type Services = { session: Session; notices: Notices };

export interface OutboxItem {
  /** One line for the person. */
  summary: string;
  /** Called once the agent is idle, so that it tells how things stand then. Returns what sends it, unless it has lapsed. */
  prepare(): Promise<(() => void) | undefined>;
  /** It cannot go at once. */
  onWait?(): void;
}

/**
 * Hands what the owner sends from a review to the agent: in order, and only while Pi is idle, which it is not during a
 * move. Pi's own queue would lose a message on Escape, and would let an approval lift plan mode in the middle of a run.
 */
export class Outbox<Item extends OutboxItem = OutboxItem> {
  readonly #services: Services;
  readonly #onChange: () => void;
  readonly #waiting: Item[] = [];

  constructor(services: Services, onChange: () => void) {
    this.#services = services;
    this.#onChange = onChange;
  }

  /** Oldest first. */
  get waiting(): readonly Item[] {
    return this.#waiting;
  }

  /** Resolves when the item has been delivered, or has begun to wait. */
  async send(item: Item): Promise<void> {
    if (this.#waiting.push(item) === 1) await this.#advance();
    if (!this.#waiting.includes(item)) return;
    item.onWait?.();
    this.#services.notices.notify(`${item.summary}. The agent gets this when its turn ends.`);
    this.#onChange();
  }

  async #advance(): Promise<void> {
    const { session } = this.#services;
    const [next] = this.#waiting;
    try {
      if (!next || !session.ctx.isIdle()) return;
      const deliver = await next.prepare();
      // A turn may have started meanwhile. Then it is prepared again later.
      if (deliver && !session.ctx.isIdle()) return;
      this.#waiting.shift();
      deliver?.();
    } catch (error) {
      if (this.#waiting[0] === next) this.#waiting.shift();
      throw error;
    } finally {
      if (this.#waiting.length > 0) session.whenIdle(() => this.#advance());
      this.#onChange();
    }
  }
}
