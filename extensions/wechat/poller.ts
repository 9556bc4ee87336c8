import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../lib/text/format.ts";
import { type Channel, type Inbound, kindOf } from "./channel.ts";
import type { Journal } from "./journal.ts";

const BACKOFF_MS = { first: 500, most: 60_000 };
/** Between two polls that bring nothing, in case the service stops holding them. */
const LEAST_MS = 250;
const FAILURES_TO_MENTION = 3;

export interface Listener {
  /** `fresh` of the owner's messages have been added to the journal's inbox. */
  onMessages(fresh: number): void;
  onStranger(): void;
  /** With nothing, the trouble is over. */
  onTrouble(why: string | undefined): void;
  onExpired(): void;
}

/** Receives until `signal` aborts or the login expires. */
export async function poll(channel: Channel, journal: Journal, listener: Listener, signal: AbortSignal): Promise<void> {
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => {});
  for (let failures = 0; !signal.aborted; ) {
    const began = Date.now();
    try {
      const { cursor, messages } = await channel.receive(journal.state.cursor, signal);
      if (signal.aborted) return;
      const fresh = store(journal, cursor, messages);
      if (failures >= FAILURES_TO_MENTION) listener.onTrouble(undefined);
      failures = 0;
      if (fresh.some(({ isOwners }) => !isOwners)) listener.onStranger();
      const owners = fresh.filter(({ isOwners }) => isOwners).length;
      if (owners > 0) listener.onMessages(owners);
      else await pause(Math.max(0, began + LEAST_MS - Date.now()));
    } catch (error) {
      if (signal.aborted) return;
      if (kindOf(error) === "expired") return listener.onExpired();
      if (++failures === FAILURES_TO_MENTION) listener.onTrouble(messageOf(error));
      await pause(Math.min(BACKOFF_MS.first * 2 ** (failures - 1), BACKOFF_MS.most));
    }
  }
}

/** Returns the messages that are new. Of a stranger's, only the count is kept. */
function store(journal: Journal, cursor: string, messages: Inbound[]): Inbound[] {
  const seen = new Set(journal.state.seen);
  const fresh = messages.filter(({ id }) => !seen.has(id) && seen.add(id));
  if (fresh.length === 0 && cursor === journal.state.cursor) return [];
  journal.change((state) => {
    state.cursor = cursor;
    for (const { isOwners, replyToken, ...message } of fresh) {
      // The owner's ids come last, so that no flood of others' can push them out.
      if (isOwners) state.seen.push(message.id);
      else state.seen.unshift(message.id);
      if (!isOwners) {
        state.strangers++;
        continue;
      }
      Object.assign(state, { replyToken: replyToken ?? state.replyToken ?? "", sends: 0 });
      state.inbox.push(message);
      state.recent.push([message.id, message.text]);
    }
  });
  return fresh;
}
