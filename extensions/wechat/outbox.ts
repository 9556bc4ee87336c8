import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serial } from "../../lib/runtime/serial.ts";
import { count, messageOf } from "../../lib/text/format.ts";
import { backoffMs, type Channel, ChannelError, errorKind } from "./channel.ts";
import type { Journal, OutboxItem, State } from "./journal.ts";
import { split } from "./split.ts";

/** Reserved in each part for the note that more parts are waiting. */
const NOTE_ROOM = 70;
/** How often a file is tried, by kind of failure. */
const MAX_TRIES = { refused: 3, failed: 10 };
const MAX_WAITING = 500;

/** Messages to the owner, in order. What cannot be sent stays in the journal until the owner next writes. */
export class Outbox {
  /** Why the last send failed, until the owner writes again. */
  lastError: string | undefined;

  readonly #journal: Journal;
  readonly #channel: Channel;
  readonly #signal: AbortSignal;
  readonly #onExpired: () => void;
  readonly #inTurn = serial();
  #lastSentAt = 0;
  #isSending = false;

  constructor(journal: Journal, channel: Channel, signal: AbortSignal, onExpired: () => void) {
    this.#journal = journal;
    this.#channel = channel;
    this.#signal = signal;
    this.#onExpired = onExpired;
  }

  /** Call it inside `journal.change`. A short text is merged into the one before it, to save a send. */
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

  /** Stores a copy, since the file may change before it is sent. */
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

  /** Drops the unsent parts of closed questions. */
  withdraw(isClosed: (question: number) => boolean): void {
    const stays = ({ question }: OutboxItem, at: number): boolean =>
      !question || !isClosed(question) || (at === 0 && this.#isSending);
    if (this.#journal.state.outbox.every(stays)) return;
    this.#journal.change((state) => {
      state.outbox = state.outbox.filter(stays);
    });
  }

  /** Why something is still waiting, if it is. */
  get blockedReason(): string | undefined {
    const { outbox, replyToken, sends } = this.#journal.state;
    if (outbox.length === 0) return undefined;
    if (replyToken === undefined) return "the owner has not written to the bot yet";
    return this.lastError || (sends >= this.#channel.limits.sends ? "the quota of messages is used up" : undefined);
  }

  /** Sends what the quota allows. */
  flush(): Promise<void> {
    return this.#inTurn(async () => {
      while (this.#canSend()) {
        const gap = Math.max(0, this.#lastSentAt + this.#channel.limits.gapMs - Date.now());
        await sleep(gap, undefined, { signal: this.#signal }).catch(() => {});
        if (!this.#canSend()) break;
        this.#isSending = true;
        await this.#sendFirst().finally(() => {
          this.#isSending = false;
          this.#lastSentAt = Date.now();
        });
      }
    });
  }

  #canSend(): boolean {
    return this.#journal.state.outbox.length > 0 && !this.blockedReason && !this.#signal.aborted;
  }

  async #sendFirst(): Promise<void> {
    const journal = this.#journal;
    const { outbox, sends, replyToken, confirms } = journal.state;
    const [{ text, file, tries = 0 }] = outbox as [OutboxItem];
    const isLast = sends + 1 >= this.#channel.limits.sends && outbox.length > 1;
    const note = isLast ? `\n\n(${count(outbox.length - 1, "more part")}: send /more)` : "";
    const spendQuota = (state: State): void => {
      if (state.replyToken === replyToken) state.sends++;
    };
    try {
      const message = file ? { name: text, bytes: readFileSync(this.#pathOf(file)) } : { text: text + note };
      const id = await this.#channel.send(message, replyToken, this.#signal);
      // On an account that usually gets ids, a message accepted without one may have been lost.
      if (!id && confirms && tries === 0) throw new ChannelError("unsure", "WeChat did not confirm it");
      journal.change((state) => {
        state.outbox.shift();
        state.confirms ||= id !== undefined;
        if (id) state.recent.push([id, text]);
        spendQuota(state);
      });
    } catch (error) {
      if (this.#signal.aborted) return;
      if (errorKind(error) === "expired") return this.#onExpired();
      const isUnsent = errorKind(error) === "failed";
      const givesUp = file !== undefined && tries + 1 >= MAX_TRIES[isUnsent ? "failed" : "refused"];
      // A message that has come meanwhile has brought a new quota.
      if (journal.state.replyToken === replyToken && !givesUp) this.lastError = messageOf(error);
      if (isUnsent && !givesUp) this.#retryIn(backoffMs(tries));
      journal.change((state) => {
        const [first] = state.outbox as [OutboxItem];
        state.outbox[0] = givesUp
          ? { text: `The file ${text} could not be sent: ${messageOf(error)}.` }
          : { ...first, tries: tries + 1 };
        if (!isUnsent) spendQuota(state);
      });
      if (!givesUp) return;
    }
    if (file) rmSync(this.#pathOf(file), { force: true });
  }

  /** Only for a message that certainly did not arrive. Retrying after a refusal prolongs a block. */
  #retryIn(ms: number): void {
    const { lastError } = this;
    const retry = (): Promise<void> => {
      if (this.lastError === lastError) this.lastError = undefined;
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
