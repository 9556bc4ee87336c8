import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { realLocation } from "../../lib/fs/path.ts";
import { readLocation } from "../../lib/fs/tool-path.ts";
import type { Extension } from "../../lib/hub/extension.ts";
import { judgedPath } from "../../lib/policy/judged-path.ts";
import { count, stripControlChars } from "../../lib/text/format.ts";
import { withoutPageLinks } from "../../lib/text/secrets.ts";
import type { Chat } from "./chat.ts";

const NAME = "send_wechat";
const MAX_CHARS = 20_000;

interface SendArguments {
  text?: string;
  path?: string;
}

/** `send_wechat`, which the model has only while the chat is connected. It takes no recipient. */
export class SendTool {
  readonly #extension: Extension;
  readonly #chat: () => Chat | undefined;
  #isOurs: boolean | undefined;

  constructor(extension: Extension, chat: () => Chat | undefined) {
    this.#extension = extension;
    this.#chat = chat;
    // A move registers every tool anew.
    extension.session.onMove(() => this.offer());
  }

  /** Gives the model the tool, or takes it away, as the connection stands. */
  offer(): void {
    const { pi } = this.#extension;
    if (this.#chat()) this.#isOurs ??= this.#register();
    if (this.#isOurs)
      pi.setActiveTools([...pi.getActiveTools().filter((name) => name !== NAME), ...(this.#chat() ? [NAME] : [])]);
  }

  #register(): boolean {
    return this.#extension.tool<SendArguments>(
      {
        name: NAME,
        label: "Send to WeChat",
        description:
          "Send the user a file, or a short text, in WeChat. When they write from there your answer reaches them by itself, and sends are scarce.",
        parameters: { type: "object", properties: { text: { type: "string" }, path: { type: "string" } } },
        executionMode: "sequential",
        execute: async (id, input, _signal, _onUpdate, { cwd }) => {
          const admitted = this.#extension.gate.take(NAME, id, input);
          const file = input.path ? judgedPath(admitted, input.path, cwd) : undefined;
          return { content: [{ type: "text", text: await this.#send(input.text ?? "", file) }], details: undefined };
        },
      },
      ({ path }, cwd) => (path ? { kind: "read", paths: [readLocation(String(path), cwd)] } : { kind: "consult" }),
    );
  }

  async #send(given: string, file: string | undefined): Promise<string> {
    const chat = this.#chat();
    const text = withoutPageLinks(stripControlChars(given)).trim();
    if (!chat) throw new Error("WeChat is not connected.");
    if (!text && !file) throw new Error("Give text, a path, or both.");
    if (text.length > MAX_CHARS)
      throw new Error(`The text may have ${count(MAX_CHARS, "character")} at most. Send it as a file.`);
    const { outbox, channel } = chat;
    outbox.checkRoom();
    const bytes = file === undefined ? undefined : read(file, channel.limits.bytes);
    await Promise.all([text && outbox.add(text), file && bytes && outbox.addFile(basename(file), bytes)]);
    if (!outbox.holdUp) return "Sent.";
    throw new Error(
      `Not delivered yet: ${outbox.holdUp}. It is kept, and goes as soon as it can. Do not send it again.`,
    );
  }
}

function read(file: string, maxBytes: number): Buffer {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || realLocation(file) !== file) throw new Error(`${file} is not a regular file.`);
  if (stats.size === 0 || stats.size > maxBytes)
    throw new Error(`${file} is empty, or larger than ${maxBytes / 1024 / 1024} MiB.`);
  return readFileSync(file);
}
