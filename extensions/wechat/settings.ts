import * as z from "zod";
import { setting, type ValuesOf } from "../../lib/config/setting.ts";

const address = z.url({ protocol: /^https?$/ });

/** A project's settings cannot change these. */
export const SETTINGS = {
  "wechat.approvalMinutes": setting({
    schema: z.number().positive().max(1440).default(10),
    description: "How long an approval waits in the chat before it counts as a no.",
    example: 30,
  }),
  "wechat.sendGapSeconds": setting({
    schema: z.number().min(0).max(600).default(1),
    description: "The least time between two messages to the chat. Bursts get a bot blocked.",
    example: 3,
  }),
  "wechat.sendsPerMessage": setting({
    schema: z.int().min(1).max(100).default(10),
    description: "How many messages WeChat lets the bot send for each of yours.",
    example: 5,
  }),
  "wechat.loginUrl": setting({
    schema: address.default("https://ilinkai.weixin.qq.com"),
    description: "Where a login starts.",
    example: "https://ilinkai.weixin.qq.com",
  }),
  "wechat.cdnUrl": setting({
    schema: address.default("https://novac2c.cdn.weixin.qq.com/c2c"),
    description: "Where attachments are fetched and sent, unless the service names another address.",
    example: "https://novac2c.cdn.weixin.qq.com/c2c",
  }),
};

declare module "../../lib/config/settings.ts" {
  interface Settings extends ValuesOf<typeof SETTINGS> {}
}
