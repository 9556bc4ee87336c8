import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Session } from "../../../lib/hub/session.ts";

/** The session entry that notes a source of outside content. */
export const OUTSIDE_ENTRY = "belay-guard-outside";

/** Returns a function that lists where the conversation's outside content came from, oldest first. */
export function outsideSources(session: Session, inherited: string[] = []): () => string[] {
  const found = new Set(inherited);
  let scanned = 0;
  return () => {
    // Every entry counts, not only those in the model's context: a summary carries on what it was made from.
    const entries = session.ctx.sessionManager.getEntries();
    for (const source of entries.slice(scanned).flatMap(sourcesIn)) found.add(source);
    scanned = entries.length;
    return [...found];
  };
}

/** The names of the `outsideBlock`s in a message or a result. */
export function blocksIn(content: string | readonly { type: string; text?: string }[]): string[] {
  const texts = typeof content === "string" ? [content] : content.map(({ text }) => text ?? "");
  return texts.flatMap((text) => [...text.matchAll(/<outside source="([^"<\n]*)">\n/g)].map(([, name = ""]) => name));
}

function sourcesIn(entry: SessionEntry): string[] {
  if (entry.type === "custom") return entry.customType === OUTSIDE_ENTRY ? [String(entry.data)] : [];
  if (entry.type === "custom_message") return blocksIn(entry.content);
  return entry.type === "message" && entry.message.role === "user" ? blocksIn(entry.message.content) : [];
}
