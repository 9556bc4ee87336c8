import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import { Problem } from "../../lib/input/problem.ts";
import { dateAndTime, sanitizeLine } from "../../lib/text/format.ts";
import type { Bus } from "./bus.ts";
import { type Delivery, describeMessages } from "./inbox.ts";
import type { Presence } from "./presence.ts";
import { describeSessions, splitName } from "./session-list.ts";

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
  if (action === "send") return answer(await (await bus()).sendByName(to, text));
  const fresh = (await bus()).inbox.take();
  if (fresh) return answer(fresh.text, fresh.details);
  const latest = (await bus()).latest(LATEST);
  return answer(latest.length > 0 ? `No new message. The latest:\n${describeMessages(latest)}` : "No messages.");
}

/** Returns what to tell the person. */
export async function runCommand(argument: string, presence: Presence, bus: () => Promise<Bus>): Promise<string> {
  if (argument === "" || argument === "list") return describeSessions(presence);
  if (argument === "inbox") {
    const lines = (await bus())
      .latest(2 * LATEST)
      .map(({ sentAt, sender, text }) => `${dateAndTime(sentAt)} ${sender}: ${sanitizeLine(text, 500)}`);
    return lines.join("\n") || "No messages.";
  }
  if (!/^send\b/.test(argument)) throw new Problem(400, "That is not list, send <name> <text> or inbox.");
  const [to, text] = splitName(presence, argument.slice("send".length).trim());
  return (await bus()).sendByName(to, text, { isPerson: true });
}
