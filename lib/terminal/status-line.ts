import { truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";
import { sanitizeLine, stripControlChars } from "../text/format.ts";

const COLUMNS = 78;

/** The parts as one line. Where that is too wide, its widest part gives way. */
export function statusLine(texts: string[]): string {
  const parts = texts.map((text) => sanitizeLine(text));
  while (visibleWidth(parts.join(" · ")) > COLUMNS) {
    const widths = parts.map(visibleWidth);
    const widest = widths.lastIndexOf(Math.max(...widths));
    parts[widest] = stripControlChars(truncateToWidth(parts[widest] ?? "", Math.max(...widths) - 1, "…"));
  }
  return parts.join(" · ");
}
