import type { ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Grant } from "./envelope.ts";
import type { Farewells } from "./farewells.ts";
import type { LiveEvent, PollAnswer } from "./poll.ts";

const MAX_BACKLOG_BYTES = 4 * 1024 * 1024;
/** Keeps tunnels open, and lets a page notice a connection that died silently. A poll is held as long. */
const HEARTBEAT_MS = 20_000;
const PAUSE_MS = 1000;
/** A browser may wake a background tab only once a minute. */
const ABSENT_MS = 75_000;

/** One follower of a mount's events. */
export interface Tab {
  readonly grant: Grant;
  /** `json` is the event's data. */
  send(event: string, json: string): void;
  /** Tells it why it ends. */
  end(reason: string): void;
  /** Lets it go without a word. If it is still there, it comes back and fetches everything again. */
  drop(): void;
}

/** A tab that has a server-sent event stream. */
export class StreamingTab implements Tab {
  readonly grant: Grant;
  readonly #stream: ServerResponse;
  readonly #socket: Socket;

  constructor(grant: Grant, stream: ServerResponse, socket: Socket, onGone: () => void) {
    this.grant = grant;
    this.#stream = stream;
    this.#socket = socket;
    const heartbeat = setInterval(() => this.send("ping", "{}"), HEARTBEAT_MS).unref();
    // The socket's event, since Bun 1.3 has none on the response. A stream is the last answer on its connection.
    socket.once("close", () => {
      clearInterval(heartbeat);
      onGone();
    });
  }

  send(event: string, json: string): void {
    if (this.#stream.writableLength > MAX_BACKLOG_BYTES) this.drop();
    else if (!this.#stream.writableEnded) this.#stream.write(frame(event, json));
  }

  end(reason: string): void {
    this.#stream.end(frame("ended", JSON.stringify({ reason })), () => this.#socket.destroy());
  }

  drop(): void {
    this.#stream.destroy();
  }
}

/** A tab that asks for its events. Each answer is a whole response, which a buffering proxy passes on. */
export class PollingTab implements Tab {
  readonly grant: Grant;
  readonly #id: string;
  readonly #farewells: Farewells;
  readonly #onGone: () => void;
  #queue: { event: string; json: string }[] = [];
  #queuedBytes = 0;
  /** Answers the poll that is being held. */
  #answer: ((pauseMs: number) => void) | undefined;
  #absence: NodeJS.Timeout | undefined;
  #isGone = false;

  constructor(grant: Grant, id: string, farewells: Farewells, onGone: () => void) {
    this.grant = grant;
    this.#id = id;
    this.#farewells = farewells;
    this.#onGone = onGone;
  }

  /** Waits for an event if `takeSlot` finds room, and otherwise tells the tab to come back in a moment. */
  async poll(socket: Socket, takeSlot: (evict: () => void) => (() => void) | undefined): Promise<PollAnswer> {
    clearTimeout(this.#absence);
    this.#answer?.(PAUSE_MS);
    const { promise, resolve } = Promise.withResolvers<number>();
    this.#answer = resolve;
    const release = this.#queue.length > 0 ? undefined : takeSlot(() => resolve(PAUSE_MS));
    if (!release) resolve(this.#queue.length > 0 ? 0 : PAUSE_MS);
    const heartbeat = setTimeout(resolve, HEARTBEAT_MS, 0).unref();
    const onClose = (): void => this.drop();
    socket.once("close", onClose);

    const pauseMs = await promise;
    socket.off("close", onClose);
    clearTimeout(heartbeat);
    release?.();
    // A newer poll has taken this one's place, and gets the events.
    if (this.#answer !== resolve) return { events: [], pauseMs };
    this.#answer = undefined;
    if (!this.#isGone) this.#absence = setTimeout(() => this.drop(), ABSENT_MS).unref();
    return { events: this.#drain(), pauseMs };
  }

  send(event: string, json: string): void {
    this.#queue.push({ event, json });
    this.#queuedBytes += json.length;
    if (this.#answer) this.#answer(0);
    else if (this.#queuedBytes > MAX_BACKLOG_BYTES) this.drop();
  }

  end(reason: string): void {
    this.#isGone = true;
    clearTimeout(this.#absence);
    if (this.#answer) this.send("ended", JSON.stringify({ reason }));
    else this.#farewells.add(this.grant.token, this.#id, reason);
  }

  drop(): void {
    this.#isGone = true;
    clearTimeout(this.#absence);
    this.#answer?.(PAUSE_MS);
    this.#onGone();
  }

  #drain(): LiveEvent[] {
    const events = this.#queue.map(({ event, json }) => ({ event, data: JSON.parse(json) }));
    this.#queue = [];
    this.#queuedBytes = 0;
    return events;
  }
}

function frame(event: string, json: string): string {
  return `event: ${event}\ndata: ${json}\n\n`;
}
