import { createHash } from "node:crypto";
import type { Actor } from "../hub/offers.ts";
import type { Session } from "../hub/session.ts";
import { identityOf } from "../runtime/process.ts";
import { sanitizeLine } from "../text/format.ts";

const BIRDS = "crane crow dove egret finch gull hawk heron ibis kite lark owl raven robin swift wren".split(" ");

/** What a conversation is called until the person names it with `/name`. It answers to this afterwards too. */
export function handleOf(conversation: string): string {
  const digest = createHash("sha256").update(conversation).digest();
  return `${BIRDS[digest.readUInt8(0) % BIRDS.length]}-${digest.toString("hex", 1, 3)}`;
}

/** This conversation, as the other Pi sessions know it. */
export function actorOf({ conversation, ctx, subagent }: Session): Actor {
  const given = subagent ? `subagent ${subagent.name}` : ctx.sessionManager.getSessionName();
  const name = sanitizeLine(given ?? "", 40) || handleOf(conversation);
  return { id: conversation, name, process: identityOf(process.pid) };
}
