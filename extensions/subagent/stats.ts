import type { RunSummary } from "./view.ts";

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

/** "1m 05s · 12.4K tokens · $0.031". */
export function formatStats({ elapsedMs, tokens, cost }: RunSummary): string {
  const seconds = Math.floor(elapsedMs / 1000);
  const time = seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${String(seconds % 60).padStart(2, "0")}s`;
  return `${time} · ${COMPACT.format(tokens)} tokens · $${cost.toFixed(cost < 1 ? 3 : 2)}`;
}
