import type { SessionEntry } from "@earendil-works/pi-coding-agent";

/** The data of the entries that were added with `pi.appendEntry(customType, data)`. */
export function customData<Data>(entries: SessionEntry[], customType: string): Data[] {
  return entries.flatMap((entry) =>
    entry.type === "custom" && entry.customType === customType ? [entry.data as Data] : [],
  );
}

/** The text parts of a message or a tool result, joined. */
export function textOf(content: string | readonly { type: string; text?: string }[] = [], separator = "\n"): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? (part.text ?? "") : [])).join(separator);
}
