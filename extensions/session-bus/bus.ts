import { existsSync } from "node:fs";
import { actorOf } from "../../lib/conversation/actor.ts";
import type { Extension } from "../../lib/hub/extension.ts";
import type { Actor } from "../../lib/hub/offers.ts";
import { Problem } from "../../lib/input/problem.ts";
import { freeText, validate } from "../../lib/input/validate.ts";
import { Inbox } from "./inbox.ts";
import { Mail, type Message, schema } from "./mail.ts";
import type { Presence } from "./presence.ts";
import { findSession } from "./session-list.ts";

const messageText = freeText("A message", 8000);

interface SendOptions {
  from: Actor & { isPerson?: boolean };
  wakes: boolean;
  /** The recipient has to sync with the board. */
  aboutCards?: boolean;
}

/** Sends and receives this conversation's messages. */
export class Bus {
  readonly inbox: Inbox;
  readonly #extension: Extension;
  readonly #presence: Presence;
  readonly #mail: Mail;

  constructor(extension: Extension, presence: Presence) {
    this.#extension = extension;
    this.#presence = presence;
    this.#mail = new Mail(extension.stores.open(schema), (recipient) => presence.fileOf(recipient, "mail"));
    this.inbox = new Inbox(extension, presence, this.#mail);
  }

  latest(amount: number): Message[] {
    return this.#mail.latest(this.#presence.conversation, amount);
  }

  /** Sends what the model or the person wrote. Returns what to tell them. */
  async sendByName(to: string | undefined, given: string | undefined, { isPerson = false } = {}): Promise<string> {
    const text = validate(messageText, given ?? "");
    if (!to?.trim() || !text) throw new Problem(400, "send needs the name of a session, and text.");
    const from = { ...actorOf(this.#extension.session), isPerson };
    const { id, name, process, busy } = findSession(this.#presence, to);
    if (id === from.id) throw new Problem(400, `${name} is this session.`);
    await this.send(id, text, { from, wakes: true });
    if (!process) return `${name} is not running. It gets the message when it is resumed.`;
    return `Sent to ${name}${busy ? ", which gets it when its turn ends" : ""}.`;
  }

  async send(to: string, text: string, { from, wakes, aboutCards = false }: SendOptions): Promise<void> {
    const { session, notices, config } = this.#extension;
    // An MCP client has no listing, nor has a session that cannot be resumed.
    if (!existsSync(this.#presence.fileOf(to, "json"))) throw new Problem(404, "That session has gone.");
    const most = (await config.settings())["session.maxExchange"];
    const hops = from.isPerson || from.id !== session.conversation ? 1 : this.inbox.hops() + 1;
    if (hops > most && wakes) {
      notices.notify(
        `Agents have answered one another ${most} times, so this one may send no more until you speak.`,
        "warning",
      );
      throw new Problem(
        429,
        `Refused: agents have sent ${most} messages in answer to one another (session.maxExchange). Tell the user where things stand; you can send again once they have answered.`,
      );
    }
    this.#mail.post(to, { sender: from.name, text, hops, wakes: Number(wakes), aboutCards: Number(aboutCards) });
  }
}
