import { setTimeout as sleep } from "node:timers/promises";
import type { Services } from "../../lib/hub/services.ts";
import { count, sanitizeLine, stripControlChars } from "../../lib/text/format.ts";
import type { Chat } from "./chat.ts";
import type { Waiting } from "./journal.ts";
import { promptOf } from "./prompt.ts";

/** Pi reports no failure of a prompt that an extension sends, so one that starts no run shows only by its silence. */
const START_MS = 15_000;
/** A run that a command or an answer sets off takes a moment to show. */
const AFTERMATH_MS = 150;
const HELP = `Write to the agent as you would at the computer.
/stop  stop the run and its subagents, and drop what waits for it
/more  send what is still waiting
/status  say what Pi is doing
The pack's commands work too, such as /plan <request> and /board list.`;

/** What a message does if it is not for the agent. One that is not `urgent` keeps its place among the others. */
interface Direct {
  urgent: boolean;
  act(): unknown;
}

/** The owner's messages, in the order sent and one at a time. Pi's own queue would lose them on Escape, or in a crash. */
export class Queue {
  readonly #chat: Chat;
  readonly #services: Services;
  /** The message that is being handed to Pi, or that Pi is working on. */
  #current: Waiting | undefined;
  #isAdvancing = false;
  #unstarted: NodeJS.Timeout | undefined;

  constructor(chat: Chat) {
    this.#chat = chat;
    this.#services = chat.extension;
    const cut = chat.journal.state.inbox.filter(({ started }) => started);
    const again = "That was not run again. Send it again if you want it done.";
    chat.replies.add(...cut.map((message) => `Pi stopped while it was working on ${quoted(message)}. ${again}`));
    chat.replies.send(...cut);
  }

  get waiting(): Waiting[] {
    return this.#chat.journal.state.inbox.filter(({ id, started }) => !started && id !== this.#current?.id);
  }

  /** Deals with what cannot wait, and lets the rest take its turn. */
  onMessages(): void {
    const { replies, questions } = this.#chat;
    for (const message of this.waiting) {
      const direct = this.#directly(message);
      if (!direct?.urgent) continue;
      replies.send(message);
      void this.#services.notices.attempt(direct.act);
    }
    const [first] = this.waiting;
    if (first && !this.#services.session.ctx.isIdle() && !this.#directly(first)) {
      replies.add(`That waits until the agent is free.${questions.isBlocking ? ` ${questions.reminder()}` : ""}`);
    }
    replies.send();
    this.#advance(true);
  }

  /** Before the model hears of the message, so that after a crash it is known whether anything may have been done. */
  onStart(): void {
    clearTimeout(this.#unstarted);
    const current = this.#current?.id;
    if (!current) return;
    this.#chat.journal.change(({ inbox }) =>
      Object.assign(inbox.find(({ id }) => id === current) ?? {}, { started: true }),
    );
    this.#chat.replies.follow(true);
  }

  onSettled(): void {
    const done = this.#current ? [this.#current] : [];
    this.#current = undefined;
    this.#chat.replies.send(...done);
    this.#advance();
  }

  close(): void {
    clearTimeout(this.#unstarted);
    const { replies } = this.#chat;
    const current = this.#current;
    if (current)
      replies.add(`The chat was disconnected while Pi worked on ${quoted(current)}. Its answer is at the computer.`);
    replies.send(...(current ? [current] : []));
  }

  #directly(message: Waiting): Direct | undefined {
    const { replies, questions, journal } = this.#chat;
    const says = (reply: () => string): Direct => ({ urgent: true, act: () => this.#say(reply()) });
    if (message.attachments.length > 0) return undefined;
    const text = stripControlChars(message.text).trim();
    const answer = questions.read(text);
    if (answer)
      return answer.act ? { urgent: answer.isBlocking, act: answer.act } : says(() => this.#withPlan(answer.reply));
    const isStop = /^(?:stop|停|停止)[.!。！]?$/i.test(text) && !this.#services.session.ctx.isIdle();
    const [, word, argument = ""] = /^[/／]([\w-]+)(?:\s+(.*))?$/s.exec(isStop ? "/stop" : text) ?? [];
    const name = word?.toLowerCase().replace(/^belay-/, "");
    if (!name) return undefined;
    if (name === "more") return says(() => (journal.state.outbox.length > 0 ? "" : "Nothing is waiting."));
    if (name === "help") return says(() => HELP);
    if (name === "status") return says(() => this.#withPlan(this.#chat.describe()));
    if (name === "stop") return { urgent: true, act: () => this.#stop(message) };
    const command = name === "wechat" ? undefined : this.#services.registry.commands.get(name);
    if (!command)
      return says(() => `There is no /${word} here; Pi's own commands work only at the computer. Send /help.`);
    const run = (): Promise<void> =>
      new Promise((resolve) =>
        command.withContext((ctx) => this.#services.notices.attempt(() => command.run(argument, ctx)).finally(resolve)),
      );
    return { urgent: false, act: () => run().then(() => replies.isFollowing && replies.send()) };
  }

  #say(text: string): void {
    this.#chat.replies.add(text);
    this.#chat.replies.send();
  }

  /** A plan's codes end with the connection, though its review goes on. */
  #withPlan(reply: string): string {
    const isUnasked = this.#services.offers.plan?.isInReview() && this.#chat.questions.open.length === 0;
    return isUnasked ? `${reply} A plan is in review: /plan review asks about it again.` : reply;
  }

  async #stop({ id }: Waiting): Promise<void> {
    const { replies, questions, journal } = this.#chat;
    const { offers } = this.#services;
    const { ctx } = this.#services.session;
    const { seen } = journal.state;
    const dropped = this.waiting.filter((message) => seen.indexOf(message.id) < seen.indexOf(id));
    const subagents = offers.subagents?.count() ?? 0;
    replies.add(
      ctx.isIdle() && subagents === 0 ? "Nothing was running." : "",
      subagents > 0 ? `Stopped ${count(subagents, "subagent")}.` : "",
      dropped.length > 0 ? `Dropped ${count(dropped.length, "waiting message")}.` : "",
    );
    replies.send(...dropped);
    ctx.abort();
    const stopping = offers.subagents?.stop();
    questions.closeAll(true);
    await stopping;
  }

  /** A command that has `justCome` to an empty queue need not wait for the agent. */
  #advance(justCome = false): void {
    const [message] = this.waiting;
    const { signal, replies } = this.#chat;
    if (!message || this.#isAdvancing || signal.aborted) return;
    const direct = this.#directly(message);
    const isAtOnce = justCome && direct !== undefined;
    if (this.#current && !isAtOnce) return;
    this.#isAdvancing = true;
    const take = async (): Promise<void> => {
      const prompt = direct ? undefined : await promptOf(message, this.#chat.journal, this.#chat.channel, signal);
      if (!isAtOnce) await new Promise<void>((resolve) => this.#services.session.whenIdle(resolve));
      if (signal.aborted || this.waiting[0]?.id !== message.id) return;
      this.#chat.goRemote();
      if (!prompt) {
        // Read again, since its question may have closed meanwhile.
        const now = this.#directly(message);
        replies.send(message);
        await now?.act();
        return sleep(AFTERMATH_MS, undefined, { ref: false });
      }
      const { text, images, faults } = prompt;
      replies.add(...faults);
      if (text)
        return this.#hand(message, [
          { type: "text", text },
          ...(this.#services.session.ctx.model?.input.includes("image") ? images : []),
        ]);
      if (faults.length === 0)
        replies.add("That kind of message cannot be read here. Send text, voice, an image or a file.");
      replies.send(message);
    };
    void this.#services.notices
      .attempt(() => take().catch((error) => signal.aborted || Promise.reject(error)))
      .then(() => {
        this.#isAdvancing = false;
        // One that failed stays first, and is tried again with the next message.
        if (this.waiting[0]?.id !== message.id) this.#advance();
      });
  }

  #hand(message: Waiting, content: Parameters<Chat["extension"]["pi"]["sendUserMessage"]>[0]): void {
    const services = this.#services;
    this.#current = message;
    services.offers.web?.typed(message.text);
    const giveUp = (): void => {
      this.#chat.replies.add("Pi did not start on that. Its terminal says why; it may have no model.");
      this.onSettled();
    };
    // A compaction may come before the run.
    const check = (): void =>
      void (services.session.ctx.isIdle() ? services.notices.attempt(giveUp) : this.#unstarted?.refresh());
    this.#unstarted = setTimeout(check, START_MS).unref();
    this.#chat.extension.pi.sendUserMessage(content, { deliverAs: "followUp" });
  }
}

function quoted({ text }: Waiting): string {
  return text.trim() ? `"${sanitizeLine(text, 200)}"` : "your attachment";
}
