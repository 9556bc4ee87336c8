import type { AgentToolResult, Theme, ToolRenderResultOptions } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { textOf } from "../../lib/conversation/entries.ts";
import { stripControlChars } from "../../lib/text/format.ts";

/** A result in one line, for the terminal and the list of sources. */
export interface Summary {
  summary: string;
}

/** One line until it is expanded. An error has no summary, and shows whole. */
export function renderResult(
  { content, details }: AgentToolResult<unknown>,
  { expanded }: ToolRenderResultOptions,
  theme: Theme,
): Text {
  const { summary } = (details ?? {}) as Partial<Summary>;
  return new Text(theme.fg("toolOutput", stripControlChars(summary && !expanded ? summary : textOf(content))), 0, 0);
}
