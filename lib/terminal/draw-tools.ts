import type { ExtensionAPI, Theme, ToolRenderers } from "@earendil-works/pi-coding-agent";
import { type Component, Text } from "@earendil-works/pi-tui";
import { sanitizeLine } from "../text/format.ts";

export interface Drawing extends Pick<ToolRenderers, "renderResult"> {
  /** The arguments that the default line shows. */
  shows?: string[];
  renderCall?(input: object, theme: Theme, expanded: boolean): Component;
}

/** Has Pi draw an extension's tools as it says, but not a tool of the same name that `isOthers`. */
export function drawTools(pi: ExtensionAPI, draws: Record<string, Drawing>, isOthers: (tool: string) => boolean): void {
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
    return {
      ...own,
      renderCall: (input, theme, { expanded }) => (own.renderCall ?? line)(input as object, theme, expanded),
    };
  });
}
