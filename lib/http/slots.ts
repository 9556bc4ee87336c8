import type { Grant } from "./envelope.ts";

/** A browser keeps six connections to one origin, for all its tabs. Two stay free for ordinary requests. */
const MAX_HELD = 4;
/** A stream is never made to give way, so one slot is left for the tab that is being looked at. */
const MAX_STREAMS = 3;

/** A request that is being kept open. A poll has `evict`, which answers it early; a stream has none. */
interface Holder {
  evict?(): void;
}

/** Counts the requests that each browser has open, over all mounts, so that many tabs cannot starve each other. */
export class Slots {
  readonly #held = new Map<Holder, string>();

  /** Returns how to give the slot back, or nothing if there is none. `isUrgent` takes the oldest poll's. */
  take(browser: string, holder: Holder, isUrgent: boolean): (() => void) | undefined {
    const others = [...this.#held].flatMap(([other, owner]) => (owner === browser ? other : []));
    const polls = others.filter(({ evict }) => evict);
    if (!holder.evict && others.length - polls.length >= MAX_STREAMS) return undefined;
    if (others.length >= MAX_HELD) {
      const [oldest] = polls;
      if (!isUrgent || !oldest) return undefined;
      this.#held.delete(oldest);
      oldest.evict?.();
    }
    this.#held.set(holder, browser);
    return () => void this.#held.delete(holder);
  }
}

/** Behind a tunnel all reviewers have one address, so their pages say which browser they are in. */
export function browserOf({ role, id }: Grant, claimed: string | undefined): string {
  if (role === "owner") return "owner";
  return claimed ? `browser ${claimed}` : `link ${id}`;
}
