import type { Entry } from "../audit/entry.ts";

export interface Filter {
  name: string;
  key: string;
  passes(entry: Entry): boolean;
}

export const FILTERS: [Filter, ...Filter[]] = [
  { name: "All", key: "a", passes: () => true },
  { name: "Refused", key: "r", passes: (entry) => entry.type === "verdict" && entry.verdict === "deny" },
  { name: "Asked", key: "q", passes: ({ type }) => type === "question" },
  { name: "Warnings", key: "w", passes: ({ type }) => type === "warning" || type === "stop" },
  { name: "Outside", key: "o", passes: ({ type }) => type === "outside" },
  { name: "Subagents", key: "s", passes: ({ subagent }) => subagent !== undefined },
];

/** Whether every word of `search` is somewhere in the entry. */
export function matches(entry: Entry, search: string): boolean {
  const { conversation: _conversation, at: _at, seq: _seq, ...content } = entry;
  const text = Object.values(content).join("\n").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
