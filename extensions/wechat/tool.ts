import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { realLocation } from "../../lib/fs/path.ts";
import { readLocation } from "../../lib/fs/tool-path.ts";
import type { Needs, PlainTool } from "../../lib/hub/extension.ts";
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

/**
 * The model has `send_wechat` only while the chat is connected. Returns a function that turns the tool on or off to
 * match. The tool takes no recipient: it can reach only the owner.
 */
export function sendToolToggle(
  extension: Needs<"pi" | "tool" | "session" | "gate">,
  chat: () => Chat | undefined,
): () => void {
  const { pi, session, gate } = extension;
  const tool: PlainTool<SendArguments> = {
    name: NAME,
    label: "Send to WeChat",
    description:
      "Send the user a file, or a short text, in WeChat. When they write from there your answer reaches them by itself, and sends are scarce.",
    parameters: { type: "object", properties: { text: { type: "string" }, path: { type: "string" } } },
    executionMode: "sequential",
    execute: async (id, input, _signal, _onUpdate, { cwd }) => {
      const admitted = gate.take(NAME, id, input);
      const file = input.path ? judgedPath(admitted, input.path, cwd) : undefined;
      return { content: [{ type: "text", text: await send(chat(), input.text ?? "", file) }], details: undefined };
    },
  };
  let isOurs: boolean | undefined;
  const sync = (): void => {
    if (chat()) {
      isOurs ??= extension.tool(tool, ({ path }, cwd) =>
        path ? { kind: "read", paths: [readLocation(String(path), cwd)] } : { kind: "consult" },
      );
    }
    if (isOurs) pi.setActiveTools([...pi.getActiveTools().filter((name) => name !== NAME), ...(chat() ? [NAME] : [])]);
  };
  // A move registers every tool again.
  session.onMove(sync);
  return sync;
}

async function send(chat: Chat | undefined, given: string, file: string | undefined): Promise<string> {
  const text = withoutPageLinks(stripControlChars(given)).trim();
  if (!chat) throw new Error("WeChat is not connected.");
  if (!text && !file) throw new Error("Give text, a path, or both.");
  if (text.length > MAX_CHARS)
    throw new Error(`The text may have ${count(MAX_CHARS, "character")} at most. Send it as a file.`);
  const { outbox, channel } = chat;
  outbox.checkRoom();
  const bytes = file === undefined ? undefined : read(file, channel.limits.bytes);
  await Promise.all([text && outbox.add(text), file && bytes && outbox.addFile(basename(file), bytes)]);
  if (!outbox.blockedReason) return "Sent.";
  throw new Error(
    `Not delivered yet: ${outbox.blockedReason}. It is kept, and goes as soon as it can. Do not send it again.`,
  );
}

function read(file: string, maxBytes: number): Buffer {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || realLocation(file) !== file) throw new Error(`${file} is not a regular file.`);
  if (stats.size === 0 || stats.size > maxBytes)
    throw new Error(`${file} is empty, or larger than ${maxBytes / 1024 / 1024} MiB.`);
  return readFileSync(file);
}
