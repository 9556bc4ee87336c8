import type { AgentToolResult, MessageRenderer, SessionEntry, Theme } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { sanitizeLine, stripControlChars } from "../../lib/text/format.ts";
import type { SubagentArguments } from "./tool.ts";
import type { Status } from "./view.ts";

/** The session entry that notes a background call, and the message that brings its result. */
export const ERRAND = "belay-subagent-errand";
export const RESULT = "belay-subagent-result";

export interface Errand {
  runs: string[];
  chain: boolean;
}

export interface ReportDetails {
  lines: { status: Status; text: string }[];
  /** The first run of the errand that this answers. */
  errand?: string;
}

/** The background calls of a conversation whose results it has not had. */
export function unanswered(branch: SessionEntry[]): Errand[] {
  const answered = branch.flatMap((entry) =>
    entry.type === "custom_message" && entry.customType === RESULT ? (entry.details as ReportDetails).errand : [],
  );
  return branch
    .flatMap((entry) => (entry.type === "custom" && entry.customType === ERRAND ? (entry.data as Errand) : []))
    .filter(({ runs }) => !answered.includes(runs[0]));
}

/** The arguments are still streaming in and have not been checked, so any part may be missing. */
export function renderCall(input: SubagentArguments, theme: Theme): Text {
  const list = [input.chain, input.tasks].find((given) => Array.isArray(given) && given.length > 0);
  const how = [
    list && (list === input.chain ? "chain" : "parallel"),
    input.readOnly && "read-only",
    input.background && "background",
  ];
  const heading = `${theme.fg("toolTitle", theme.bold("subagent"))} ${theme.fg("muted", how.filter(Boolean).join(", "))}`;
  const rows = (list ?? [input]).map(
    (one) =>
      `${theme.fg("accent", sanitizeLine(String(one?.agent ?? ""), 64))} ${theme.fg("muted", sanitizeLine(String(one?.task ?? ""), 160))}`,
  );
  return new Text([heading, ...rows].join("\n"), 0, 0);
}

export function renderResult(
  { content, details }: AgentToolResult<unknown>,
  { expanded }: { expanded: boolean },
  theme: Theme,
): Text {
  const text = content.map((part) => (part.type === "text" ? part.text : "")).join("");
  return new Text(summary(text, details as ReportDetails | undefined, expanded, theme), 0, 0);
}

export const renderMessage: MessageRenderer<ReportDetails> = ({ content, details }, { expanded, keyHint }, theme) => {
  const heading = `${theme.fg("accent", theme.bold("Background result"))} (${keyHint("app.tools.expand", "to expand")})`;
  return new Text(`${heading}\n${summary(String(content), details, expanded, theme)}`, 1, 0);
};

/** A line for each run. Expanding shows exactly what the model was given. */
function summary(text: string, details: ReportDetails | undefined, expanded: boolean, theme: Theme): string {
  if (expanded || !details?.lines) return stripControlChars(text);
  const mark = (status: Status): string => (status === "done" ? theme.fg("success", "✓") : theme.fg("error", "✗"));
  return details.lines.map((line) => `${mark(line.status)} ${sanitizeLine(line.text, 300)}`).join("\n");
}
