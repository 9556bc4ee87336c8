import { setImmediate } from "node:timers/promises";
import type { Extension } from "../../lib/hub/extension.ts";
import { Problem } from "../../lib/input/problem.ts";
import { serial } from "../../lib/runtime/serial.ts";
import { count, joinPresent, messageOf, sanitizeLine } from "../../lib/text/format.ts";
import { Account, schema } from "./account.ts";
import { Chat } from "./chat.ts";
import { ilinkChannel } from "./ilink/channel.ts";
import { type LoginUi, logIn } from "./ilink/login.ts";
import { Journal } from "./journal.ts";
import { showQrCode } from "./qr-code.ts";
import { sendToolToggle } from "./tool.ts";

export type OwnerLocation = "chat" | "terminal";

/** `/wechat`: the login, and the connection of this Pi session to the chat. */
export class Connection {
  readonly #extension: Extension;
  readonly #command: string;
  readonly #account: Account;
  readonly #syncTool: () => void;
  readonly #inTurn = serial();
  #chat: Chat | undefined;
  #login: AbortController | undefined;
  #hasExpired = false;

  /** `onEnd` is called when the Pi session ends, with the owner's location if the chat was connected. */
  constructor(extension: Extension, command: string, onEnd: (where: OwnerLocation | undefined) => void) {
    this.#extension = extension;
    this.#command = command;
    this.#account = new Account(extension, extension.stores.open(schema, "all"));
    this.#syncTool = sendToolToggle(extension, () => this.#chat);
    extension.session.onEnd(() => {
      onEnd(this.#chat && (this.#chat.isRemote ? "chat" : "terminal"));
      return this.#disconnect();
    });
  }

  async run(argument: string): Promise<void> {
    const subcommands = new Map<string, () => string | Promise<string>>([
      ["", () => this.#status()],
      ["status", () => this.#status()],
      ["login", () => this.#logIn()],
      ["start", () => this.start()],
      ["stop", async () => ((await this.#disconnect()) ? "WeChat is disconnected." : this.#status())],
      ["logout", () => this.#logOut()],
    ]);
    const subcommand = subcommands.get(argument);
    if (!subcommand)
      throw new Problem(400, `There is no ${this.#command} ${sanitizeLine(argument, 40)}. See ${this.#command} help.`);
    this.#extension.notices.notify(await subcommand(), "info", { toChat: false });
  }

  start(where: OwnerLocation = "terminal"): Promise<string> {
    return this.#inTurn(async () => {
      const { session, config, notices } = this.#extension;
      if (this.#chat) return "WeChat is connected already.";
      if (!session.ctx.hasUI) throw new Problem(409, "The chat needs a Pi that stays open, so print mode has none.");
      const login = this.#account.read();
      if (!login || this.#login) throw new Problem(409, `Log in first: ${this.#command} login`);
      const settings = await config.settings();
      this.#account.hold();
      try {
        const timeoutMs = settings["wechat.approvalMinutes"] * 60_000;
        const onExpired = (): void => void notices.attempt(() => this.#expire());
        this.#chat = new Chat(this.#extension, ilinkChannel(login, settings), this.#journal(), timeoutMs, onExpired);
      } catch (error) {
        this.#account.release();
        throw error;
      }
      if (where === "chat") this.#chat.goRemote();
      this.#syncTool();
      notices.setStatus("wechat", "wechat");
      return `WeChat is connected: what you write to the bot goes to this Pi session, with its tools. ${this.#command} stop ends that.`;
    });
  }

  /** Returns whether there was a chat or a login to end. */
  async #disconnect(): Promise<boolean> {
    const [chat, login] = [this.#chat, this.#login];
    this.#chat = undefined;
    login?.abort();
    if (chat) {
      this.#syncTool();
      this.#extension.notices.setStatus("wechat", undefined);
      await this.#inTurn(() => chat.close().finally(() => this.#account.release()));
    }
    return Boolean(chat ?? login);
  }

  async #expire(): Promise<void> {
    if (!this.#chat) return;
    this.#hasExpired = true;
    await this.#disconnect();
    this.#extension.notices.notify(
      `The WeChat login has expired, so the chat is disconnected. ${this.#command} login renews it; nothing waiting is lost.`,
      "warning",
    );
  }

  async #logIn(): Promise<string> {
    const { session, config, notices } = this.#extension;
    if (!session.ctx.hasUI) throw new Problem(409, "A login needs a Pi that stays open, so print mode has none.");
    if (this.#chat || this.#login) throw new Problem(409, `WeChat is in use here. Run ${this.#command} stop first.`);
    this.#account.hold();
    this.#login = new AbortController();
    const { signal } = this.#login;
    let hide = (): void => {};
    const ui: LoginUi = {
      show: (content, why) => {
        hide();
        hide = showQrCode(this.#extension, content, why, () => this.#login?.abort());
      },
      tell: (news) => {
        hide();
        notices.notify(news);
      },
      askDigits: async (wereWrong) => {
        hide();
        await setImmediate();
        const title = `${wereWrong ? "Those digits were wrong. " : ""}Type the digits that your phone shows`;
        return (await session.ctx.ui.input(title, "", { signal }))?.normalize("NFKC").replace(/\s/g, "");
      },
    };
    try {
      const saved = this.#account.read();
      const loginUrl = (await config.settings())["wechat.loginUrl"];
      // WeChat would answer an expired token with "bound already".
      const login = await logIn({ loginUrl, saved: this.#hasExpired ? undefined : saved, ui, signal });
      // One owner's queued messages must not go to another, and a cursor is valid for one bot only.
      if (login.owner !== saved?.owner) this.#account.forget();
      else if (login.bot !== saved.bot)
        this.#journal().change((state) => Object.assign(state, { cursor: "", replyToken: undefined }));
      this.#account.save(login);
      this.#hasExpired = false;
      return `Logged in${login === saved ? " already" : ""}. ${this.#command} start connects this Pi session to the chat.`;
    } catch (error) {
      if (signal.aborted) return "The login was cancelled.";
      throw new Problem(409, `The login failed: ${messageOf(error)}. ${this.#command} login tries again.`);
    } finally {
      hide();
      this.#login = undefined;
      this.#account.release();
    }
  }

  async #logOut(): Promise<string> {
    await this.#disconnect();
    this.#account.hold();
    const had = this.#account.read();
    this.#account.forget();
    this.#account.release();
    if (!had) return "There was no login.";
    return `The login is deleted here. WeChat cannot be told, so remove the bot on your phone too. Attachments stay in ${this.#account.dir}/media.`;
  }

  #status(): string {
    const [chat, login, other] = [this.#chat, this.#account.read(), this.#account.otherHolder()];
    if (!login) return `Not logged in. ${this.#command} login shows a QR code.`;
    const { strangers, outbox } = (chat?.journal ?? this.#journal()).state;
    const idle = this.#hasExpired
      ? `The login has expired: ${this.#command} login`
      : `Logged in, and not connected: ${this.#command} start`;
    const state = chat
      ? `Connected${chat.connectionError ? `, but WeChat cannot be reached (${chat.connectionError})` : ""}. ${chat.describe()}`
      : other
        ? `Connected to another Pi (${other}).`
        : idle;
    return joinPresent("\n", [
      state,
      `Owner: ${sanitizeLine(login.owner)}`,
      !chat && outbox.length > 0 && `${count(outbox.length, "part")} to send.`,
      `Refused: ${count(strangers, "message")} from others.`,
    ]);
  }

  #journal(): Journal {
    return new Journal(this.#account.dir, (message) => this.#extension.notices.notify(message, "warning"));
  }
}
