import { randomUUID } from "node:crypto";
import type { Settings } from "../../../lib/config/settings.ts";
import type { Channel } from "../channel.ts";
import { callApi, Overdue } from "./api.ts";
import { download, MAX_BYTES, upload } from "./cdn.ts";
import type { Credentials } from "./login.ts";
import { inboundOf, updates } from "./messages.ts";

const POLL_MS = { usual: 35_000, least: 1000, most: 120_000, margin: 2000 };
const SEND_MS = 15_000;
const COURTESY_MS = 10_000;
const GOODBYE_MS = 500;
const TICKET_MS = 12 * 3_600_000;

/** WeChat, through its iLink bot protocol. */
export function ilinkChannel({ token, owner, baseUrl }: Credentials, settings: Settings): Channel {
  const cdnUrl = settings["wechat.cdnUrl"].replace(/\/$/, "");
  const post = (
    path: string,
    body: object,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<Record<string, unknown>> => callApi(baseUrl, path, { body, token, timeoutMs, signal });
  let pollMs = POLL_MS.usual;
  let ticket: { value: unknown; until: number } | undefined;

  return {
    name: "WeChat",
    // 2,000 characters have passed in every report.
    limits: {
      chars: 2000,
      sends: settings["wechat.sendsPerMessage"],
      gapMs: settings["wechat.sendGapSeconds"] * 1000,
      bytes: MAX_BYTES,
    },

    async receive(cursor, signal) {
      const answer = await post("getupdates", { get_updates_buf: cursor }, pollMs + POLL_MS.margin, signal).catch(
        (error) => {
          if (error instanceof Overdue) return {};
          throw error;
        },
      );
      const { msgs = [], get_updates_buf, longpolling_timeout_ms = pollMs } = updates.parse(answer);
      pollMs = Math.round(Math.min(Math.max(longpolling_timeout_ms, POLL_MS.least), POLL_MS.most));
      return { cursor: get_updates_buf || cursor, messages: msgs.flatMap((message) => inboundOf(message, owner)) };
    },

    download: (attachment, signal) => download(attachment, cdnUrl, signal),

    async send(message, replyToken, signal) {
      const reserve = (about: object): Promise<unknown> =>
        post("getuploadurl", { ...about, to_user_id: owner }, SEND_MS, signal);
      const item =
        "text" in message
          ? { type: 1, text_item: { text: message.text } }
          : await upload(message, cdnUrl, reserve, signal);
      const msg = {
        ...{ from_user_id: "", to_user_id: owner, client_id: randomUUID(), context_token: replyToken },
        ...{ message_type: 2, message_state: 2, item_list: [item] },
      };
      const { message_id } = await post("sendmessage", { msg }, SEND_MS, signal);
      return message_id ? String(message_id) : undefined;
    },

    async showTyping(on, replyToken) {
      try {
        if (!ticket || ticket.until < Date.now()) {
          const { typing_ticket } = await post(
            "getconfig",
            { ilink_user_id: owner, context_token: replyToken },
            COURTESY_MS,
          );
          ticket = { value: typing_ticket, until: Date.now() + TICKET_MS };
        }
        if (ticket.value)
          await post(
            "sendtyping",
            { ilink_user_id: owner, typing_ticket: ticket.value, status: on ? 1 : 2 },
            COURTESY_MS,
          );
      } catch {
        ticket = undefined;
      }
    },

    async showOnline(on) {
      await post(on ? "msg/notifystart" : "msg/notifystop", {}, on ? COURTESY_MS : GOODBYE_MS).catch(() => {});
    },
  };
}
