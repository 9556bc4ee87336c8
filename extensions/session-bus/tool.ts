import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import { actorOf } from "../../lib/conversation/actor.ts";
import { Problem } from "../../lib/input/problem.ts";
import { freeText, validate } from "../../lib/input/validate.ts";
import { dateAndTime, sanitizeLine } from "../../lib/text/format.ts";
import type { Bus } from "./bus.ts";
import { describeSessions, findSession, splitName } from "./directory.ts";
import { type Delivery, describeMessages } from "./inbox.ts";
import type { Presence } from "./presence.ts";

const MAX_CHARS = 8000;
const LATEST = 5;

export interface SessionArguments {
  action: "list" | "send" | "inbox";
  to?: string;
  text?: string;
}

export async function runTool(
  { action, to, text }: SessionArguments,
  presence: Presence,
  bus: () => Promise<Bus>,
): Promise<AgentToolResult<Delivery | undefined>> {
  const answer = (said: string, details?: Delivery): AgentToolResult<Delivery | undefined> => ({
    content: [{ type: "text", text: said }],
    details,
  });
  if (action === "list") return answer(describeSessions(presence));
  if (action === "send") return answer(await send(to, text, false, presence, await bus()));
  const { inbox, mail } = await bus();
  const fresh = inbox.take();
  if (fresh) return answer(fresh.text, fresh.details);
  const latest = mail.latest(presence.extension.session.conversation, LATEST);
  return answer(latest.length > 0 ? `No new message. The latest:\n${describeMessages(latest)}` : "No messages.");
}

export async function runCommand(argument: string, presence: Presence, bus: () => Promise<Bus>): Promise<void> {
  const { session, notices } = presence.extension;
  if (argument === "" || argument === "list") return notices.notify(describeSessions(presence));
  if (argument === "inbox") {
    const lines = (await bus()).mail
      .latest(session.conversation, 2 * LATEST)
      .map(({ sentAt, sender, text }) => `${dateAndTime(sentAt)} ${sender}: ${sanitizeLine(text, 500)}`);
    return notices.notify(lines.join("\n") || "No messages.");
  }
  if (!/^send\b/.test(argument)) throw new Problem(400, "That is not list, send <name> <text> or inbox.");
  const [to, text] = splitName(presence, argument.slice("send".length).trim());
  notices.notify(await send(to, text, true, presence, await bus()));
}

async function send(
  to: string | undefined,
  given: string | undefined,
  isPerson: boolean,
  presence: Presence,
  bus: Bus,
): Promise<string> {
  const text = validate(freeText("A message", MAX_CHARS), given ?? "");
  if (!to?.trim() || !text) throw new Problem(400, "send needs the name of a session, and text.");
  const from = { ...actorOf(presence.extension.session), isPerson };
  const { id, name, process, busy } = findSession(presence, to);
  if (id === from.id) throw new Problem(400, `${name} is this session.`);
  await bus.send(id, text, { from, wakes: true });
  if (!process) return `${name} is not running. It gets the message when it is resumed.`;
  return `Sent to ${name}${busy ? ", which gets it when its turn ends" : ""}.`;
}
