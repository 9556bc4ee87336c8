import type { SessionEntry } from "@earendil-works/pi-coding-agent";

/** In dollars, at Pi's prices. */
export function costOf(entry: SessionEntry): number {
  const spender = entry.type === "message" ? entry.message : entry;
  return ("usage" in spender && spender.usage?.cost.total) || 0;
}
