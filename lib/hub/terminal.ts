import type { ExtensionAPI, Theme } from "@earendil-works/pi-coding-agent";
import { Text, truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";
import { sanitizeLine, stripControlChars } from "../text/format.ts";
import type { Definition } from "./define.ts";

const COLUMNS = 78;
const ORDER = ["plan", "guard", "sandbox", "worktree", "board", "wechat"];

/** The pack's one status line, always in the same order. Where it is too wide, its widest part gives way. */
export function statusLine(status: ReadonlyMap<string, string>): string {
  const parts = [...status]
    .sort(([one], [other]) => ORDER.indexOf(one) - ORDER.indexOf(other))
    .map(([, text]) => sanitizeLine(text));
  while (visibleWidth(parts.join(" · ")) > COLUMNS) {
    const widths = parts.map(visibleWidth);
    const widest = widths.lastIndexOf(Math.max(...widths));
    parts[widest] = stripControlChars(truncateToWidth(parts[widest] ?? "", Math.max(...widths) - 1, "…"));
  }
  return parts.join(" · ");
}

/** Has Pi draw an extension's tools as it says, but not a tool of the same name that `isOthers`. */
export function drawTools(
  pi: ExtensionAPI,
  draws: Definition["draws"] = {},
  isOthers: (tool: string) => boolean,
): void {
  pi.registerToolRenderer((tool, next) => {
    const found = next();
    const own = Object.hasOwn(draws, tool) && !found?.renderCall && !isOthers(tool) && draws[tool];
    if (!own) return found;
    const line = (input: object, theme: Theme): Text => {
      const shown = (own.shows ?? []).map((name) => (input as Record<string, unknown>)[name] ?? "").join(" ");
      return new Text(
        `${theme.fg("toolTitle", theme.bold(tool))} ${theme.fg("muted", sanitizeLine(shown, 300))}`,
        0,
        0,
      );
    };
    return { ...own, renderCall: (input, theme) => (own.renderCall ?? line)(input as object, theme) };
  });
}
