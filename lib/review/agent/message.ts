import type { MessageRenderer } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { textOf } from "../../conversation/entries.ts";
import { sanitizeLine, stripControlChars } from "../../text/format.ts";

/** One line, since the owner wrote the rest a moment ago. Expanding shows exactly what the model was sent. */
export const renderDecision: MessageRenderer<{ summary: string }> = (message, { expanded, keyHint }, theme) => {
  const summary = theme.fg("accent", theme.bold(sanitizeLine(message.details?.summary ?? "")));
  const more = expanded
    ? `\n\n${stripControlChars(textOf(message.content))}`
    : ` (${keyHint("app.tools.expand", "to expand")})`;
  return new Text(summary + more, 1, 0);
};
