import type { AgentToolResult, MessageRenderer, Theme } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { textOf } from "../../lib/conversation/entries.ts";
import { sanitizeLine, stripControlChars } from "../../lib/text/format.ts";
import type { SubagentArguments } from "./arguments.ts";
import type { ReportDetails } from "./entries.ts";
import type { Status } from "./view.ts";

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
  return new Text(summary(textOf(content, ""), details as ReportDetails | undefined, expanded, theme), 0, 0);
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
