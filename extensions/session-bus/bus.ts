import { existsSync } from "node:fs";
import type { Actor } from "../../lib/hub/offers.ts";
import { Problem } from "../../lib/input/problem.ts";
import { Inbox } from "./inbox.ts";
import { Mail, schema } from "./mail.ts";
import type { Presence } from "./presence.ts";

interface Sending {
  from: Actor & { isPerson?: boolean };
  wakes: boolean;
  /** The recipient has to look at the board. */
  aboutCards?: boolean;
}

/** This conversation's end of the messages. */
export class Bus {
  readonly inbox: Inbox;
  readonly mail: Mail;
  readonly #presence: Presence;

  static async open(presence: Presence): Promise<Bus> {
    const store = await presence.extension.stores.open(schema);
    return new Bus(presence, new Mail(store, (recipient) => presence.fileOf(recipient, "mail")));
  }

  private constructor(presence: Presence, mail: Mail) {
    this.#presence = presence;
    this.mail = mail;
    this.inbox = new Inbox(presence, mail);
  }

  async send(to: string, text: string, { from, wakes, aboutCards = false }: Sending): Promise<void> {
    const { session, notices, config } = this.#presence.extension;
    // Such as a client, or a session that cannot be resumed.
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
    this.mail.post(to, { sender: from.name, text, hops, wakes: Number(wakes), aboutCards: Number(aboutCards) });
  }
}
