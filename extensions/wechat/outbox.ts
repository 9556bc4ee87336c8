import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serial } from "../../lib/runtime/serial.ts";
import { count, messageOf } from "../../lib/text/format.ts";
import { type Channel, ChannelFault, kindOf } from "./channel.ts";
import type { Journal, State, Unsent } from "./journal.ts";
import { split } from "./split.ts";

/** Left free in each part for the word that more is waiting. */
const NOTE_ROOM = 70;
const BACKOFF_MS = { first: 500, most: 60_000 };
/** For a file: where the service refuses it, and where it cannot be reached. */
const MAX_TRIES = { refused: 3, failed: 10 };
const MAX_WAITING = 500;

/** What is to go to the owner, in order. What cannot go now stays in the journal until they next write. */
export class Outbox {
  /** Why the last send failed, until the owner writes again. */
  fault: string | undefined;

  readonly #journal: Journal;
  readonly #channel: Channel;
  readonly #signal: AbortSignal;
  readonly #onExpired: () => void;
  readonly #inTurn = serial();
  #lastAt = 0;
  #isSending = false;

  constructor(journal: Journal, channel: Channel, signal: AbortSignal, onExpired: () => void) {
    this.#journal = journal;
    this.#channel = channel;
    this.#signal = signal;
    this.#onExpired = onExpired;
  }

  /** Within a change of the journal. A short text joins the one before it, to save a send. */
  put({ outbox }: State, text: string, question?: number): void {
    const room = this.#channel.limits.chars - NOTE_ROOM;
    for (const part of split(text, room)) {
      const last = outbox.length > Number(this.#isSending) ? outbox.at(-1) : undefined;
      const joins =
        last && !last.file && !last.tries && !last.question && !question && last.text.length + part.length + 2 <= room;
      if (joins) last.text += `\n\n${part}`;
      else outbox.push({ text: part, question });
    }
  }

  add(text: string, question?: number): Promise<void> {
    this.#journal.change((state) => this.put(state, text, question));
    return this.flush();
  }

  /** The bytes are kept, since the file may change before they can go. */
  addFile(name: string, bytes: Buffer): Promise<void> {
    const file = randomUUID();
    mkdirSync(join(this.#journal.dir, "outbox"), { recursive: true, mode: 0o700 });
    writeFileSync(this.#pathOf(file), bytes, { mode: 0o600 });
    this.#journal.change(({ outbox }) => outbox.push({ text: name, file }));
    return this.flush();
  }

  checkRoom(): void {
    if (this.#journal.state.outbox.length >= MAX_WAITING)
      throw new Error(`${MAX_WAITING} messages are waiting to be sent already.`);
  }

  /** Drops what has not gone of a question that is closed. */
  withdraw(isClosed: (question: number) => boolean): void {
    const stays = ({ question }: Unsent, at: number): boolean =>
      !question || !isClosed(question) || (at === 0 && this.#isSending);
    if (this.#journal.state.outbox.every(stays)) return;
    this.#journal.change((state) => {
      state.outbox = state.outbox.filter(stays);
    });
  }

  /** Why something is still waiting, if it is. */
  get holdUp(): string | undefined {
    const { outbox, replyToken, sends } = this.#journal.state;
    if (outbox.length === 0) return undefined;
    if (replyToken === undefined) return "the owner has not written to the bot yet";
    return this.fault ?? (sends >= this.#channel.limits.sends ? "the quota of messages is used up" : undefined);
  }

  /** Sends what the quota allows. */
  flush(): Promise<void> {
    return this.#inTurn(async () => {
      const { limits } = this.#channel;
      const mayGo = ({ outbox, sends, replyToken }: State): boolean =>
        outbox.length > 0 && sends < limits.sends && replyToken !== undefined && !this.fault && !this.#signal.aborted;
      while (mayGo(this.#journal.state)) {
        await sleep(Math.max(0, this.#lastAt + limits.gapMs - Date.now()), undefined, { signal: this.#signal }).catch(
          () => {},
        );
        if (!mayGo(this.#journal.state)) break;
        this.#isSending = true;
        await this.#sendFirst().finally(() => {
          this.#isSending = false;
          this.#lastAt = Date.now();
        });
      }
    });
  }

  async #sendFirst(): Promise<void> {
    const journal = this.#journal;
    const { outbox, sends, replyToken, confirms } = journal.state;
    const [{ text, file, tries = 0 }] = outbox as [Unsent];
    const isLast = sends + 1 >= this.#channel.limits.sends && outbox.length > 1;
    const note = isLast ? `\n\n(${count(outbox.length - 1, "more part")}: send /more)` : "";
    const spend = (state: State): void => {
      if (state.replyToken === replyToken) state.sends++;
    };
    try {
      const message = file ? { name: text, bytes: readFileSync(this.#pathOf(file)) } : { text: text + note };
      const id = await this.#channel.send(message, replyToken, this.#signal);
      // An account that gets ids has been seen to lose what is accepted without one.
      if (!id && confirms && tries === 0) throw new ChannelFault("unsure", "WeChat did not confirm it");
      journal.change((state) => {
        state.outbox.shift();
        state.confirms ||= id !== undefined;
        if (id) state.recent.push([id, text]);
        spend(state);
      });
    } catch (error) {
      if (this.#signal.aborted) return;
      if (kindOf(error) === "expired") return this.#onExpired();
      const isUnsent = kindOf(error) === "failed";
      const givesUp = file !== undefined && tries + 1 >= MAX_TRIES[isUnsent ? "failed" : "refused"];
      // A message that has come meanwhile has brought a new quota.
      if (journal.state.replyToken === replyToken && !givesUp) this.fault = messageOf(error);
      if (isUnsent && !givesUp) this.#retryIn(Math.min(BACKOFF_MS.first * 2 ** tries, BACKOFF_MS.most));
      journal.change((state) => {
        const [first] = state.outbox as [Unsent];
        state.outbox[0] = givesUp
          ? { text: `The file ${text} could not be sent: ${messageOf(error)}.` }
          : { ...first, tries: tries + 1 };
        if (!isUnsent) spend(state);
      });
      if (!givesUp) return;
    }
    if (file) rmSync(this.#pathOf(file), { force: true });
  }

  /** Only where it is known not to have arrived. Asking again after a refusal prolongs a block. */
  #retryIn(ms: number): void {
    const { fault } = this;
    const retry = (): Promise<void> => {
      if (this.fault === fault) this.fault = undefined;
      return this.flush();
    };
    sleep(ms, undefined, { signal: this.#signal, ref: false })
      .then(retry)
      .catch(() => {});
  }

  #pathOf(file: string): string {
    return join(this.#journal.dir, "outbox", basename(file));
  }
}
