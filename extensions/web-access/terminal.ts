import type { AgentToolResult, Theme, ToolRenderResultOptions } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { stripControlChars } from "../../lib/text/format.ts";

/** A result in one line, for the terminal and the list of sources. */
export interface Summary {
  summary: string;
}

/** One line until it is expanded. An error has no summary, and shows whole. */
export function renderResult(
  result: AgentToolResult<unknown>,
  { expanded }: ToolRenderResultOptions,
  theme: Theme,
): Text {
  const { summary } = (result.details ?? {}) as Partial<Summary>;
  const whole = result.content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  return new Text(theme.fg("toolOutput", stripControlChars(summary && !expanded ? summary : whole)), 0, 0);
}
