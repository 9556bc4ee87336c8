import type { Needs } from "../hub/extension.ts";

/** Where an outbox keeps what is waiting, oldest first. One that is stored in the session outlasts a crash. */
export interface Queue<Item> {
  waiting: readonly Item[];
}

/**
 * Hands what the owner sends from a review to the agent: in order, and only while Pi is idle, which it is not during a
 * move. Pi's own queue would lose a message on Escape, and would let an approval lift plan mode in the middle of a run.
 */
export class Outbox<Item extends { summary: string }> {
  readonly #services: Needs<"session" | "notices">;
  readonly #deliver: (item: Item) => void;
  readonly #queue: Queue<Item>;

  constructor(
    services: Needs<"session" | "notices">,
    deliver: (item: Item) => void,
    queue: Queue<Item> = { waiting: [] },
  ) {
    this.#services = services;
    this.#deliver = deliver;
    this.#queue = queue;
  }

  get waiting(): readonly Item[] {
    return this.#queue.waiting;
  }

  send(item: Item): void {
    const { session, notices } = this.#services;
    if (session.ctx.isIdle() && this.waiting.length === 0) {
      this.#deliver(item);
      return;
    }
    this.#queue.waiting = [...this.waiting, item];
    notices.notify(`${item.summary}. The agent gets this when its turn ends.`);
    session.whenIdle(() => {
      // The oldest, which need not be `item`. There is none if the queue has been emptied meanwhile.
      const [next, ...rest] = this.waiting;
      if (!next) return;
      this.#queue.waiting = rest;
      this.#deliver(next);
    });
  }
}
