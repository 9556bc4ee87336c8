import type { Row } from "./rows.ts";

export interface Filter {
  name: string;
  key: string;
  passes(row: Row): boolean;
}

/** Numbers and ids, in which a search would find chance matches. */
const UNSEARCHED = ["conversation", "at", "seq", "call", "during", "process", "started"];

export const FILTERS: [Filter, ...Filter[]] = [
  { name: "All", key: "a", passes: () => true },
  { name: "Refused", key: "r", passes: ({ status }) => status === "refused" },
  { name: "Blocked", key: "b", passes: ({ status }) => status === "blocked" },
  { name: "Failed", key: "f", passes: ({ status }) => status === "failed" },
  {
    name: "Unfinished",
    key: "u",
    passes: ({ status }) => status === "running" || status === "stopped" || status === "unknown",
  },
  { name: "Asked", key: "q", passes: ({ entry }) => entry.type === "question" },
  { name: "Warnings", key: "w", passes: ({ entry }) => entry.type === "warning" || entry.type === "stop" },
  { name: "Outside", key: "o", passes: ({ entry }) => entry.type === "outside" },
  { name: "Subagents", key: "s", passes: ({ entry }) => entry.subagent !== undefined },
];

/** Whether every word of `search` is somewhere in the row. */
export function matches({ entry, outcome, status, command }: Row, search: string): boolean {
  if (search === "") return true;
  const fields = [...Object.entries(entry), ...Object.entries(outcome ?? {})];
  const values = fields.filter(([name]) => !UNSEARCHED.includes(name)).map(([, value]) => value);
  const text = [status, command, ...values].join("\n").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
