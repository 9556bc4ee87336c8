import type { MessageEndEvent } from "@earendil-works/pi-coding-agent";
import type { Services } from "../../lib/hub/services.ts";
import { sanitizeLine, stripControlChars } from "../../lib/text/format.ts";
import { withoutPageLinks } from "../../lib/text/secrets.ts";
import type { Channel } from "./channel.ts";
import type { Journal, Waiting } from "./journal.ts";
import type { Outbox } from "./outbox.ts";

const TYPING_MS = 5000;
/** Notices that come together go as one message. */
const GATHER_MS = 300;
const FAILED = "The model failed: ";

/** Gathers what a run or a command says, so that it costs as few sends as it can. */
export class Replies {
  readonly #services: Services;
  readonly #channel: Channel;
  readonly #journal: Journal;
  readonly #outbox: Outbox;
  #said: string[] = [];
  #isFollowing = false;
  #isClosed = false;
  #typing: NodeJS.Timeout | undefined;
  #gathering: NodeJS.Timeout | undefined;

  constructor(services: Services, channel: Channel, journal: Journal, outbox: Outbox) {
    this.#services = services;
    this.#channel = channel;
    this.#journal = journal;
    this.#outbox = outbox;
  }

  /** Whether the run that is under way is the owner's to hear of. */
  get isFollowing(): boolean {
    return this.#isFollowing;
  }

  follow(on: boolean): void {
    this.#isFollowing = on;
    this.showTyping(on);
  }

  add(...lines: string[]): void {
    this.#said.push(...lines);
  }

  /** During a run, a notice waits for the answer. */
  notice(text: string): void {
    this.add(text);
    clearTimeout(this.#gathering);
    this.#gathering = setTimeout(
      () => this.#services.notices.attempt(() => this.#isFollowing || this.send()),
      GATHER_MS,
    ).unref();
  }

  hear({ message }: MessageEndEvent): void {
    if (!this.#isFollowing || message.role !== "assistant") return;
    const text = message.content.map((part) => (part.type === "text" ? part.text : "")).join("");
    // Pi tries a failed request again, so only the last failure is worth a word.
    this.#said = this.#said.filter((line) => !line.startsWith(FAILED));
    this.add(message.stopReason === "error" ? FAILED + sanitizeLine(message.errorMessage ?? "", 300) : text);
  }

  /** In one write, the messages that are `done` leave the inbox and what was said enters the outbox. */
  send(...done: Waiting[]): void {
    const said = withoutPageLinks(stripControlChars(this.#said.filter((line) => line.trim()).join("\n\n")));
    if (done.length > 0 || said) {
      this.#journal.change((state) => {
        state.inbox = state.inbox.filter(({ id }) => !done.some((message) => message.id === id));
        this.#outbox.put(state, said);
      });
    }
    this.#said = [];
    this.#outbox
      .flush()
      .catch((error) => this.#services.notices.warnOnce(`The chat's state cannot be saved: ${error.message}`));
  }

  showTyping(on: boolean): void {
    if (on === (this.#typing !== undefined) || this.#isClosed) return;
    const show = (): void => void this.#channel.showTyping(on, this.#journal.state.replyToken);
    clearInterval(this.#typing);
    this.#typing = on ? setInterval(show, TYPING_MS).unref() : undefined;
    show();
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#typing);
    clearTimeout(this.#gathering);
  }
}
