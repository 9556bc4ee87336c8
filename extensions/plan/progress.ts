import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { sanitizeLine } from "../../lib/text/format.ts";
import type { StepStatus, Work } from "./steps.ts";

const SHOWN_STEPS = 6;
const MARKS: Record<StepStatus, [string, ThemeColor]> = {
  todo: ["○", "muted"],
  doing: ["▸", "accent"],
  done: ["✓", "success"],
  skipped: ["–", "dim"],
};

/** The progress widget: a window on the steps that follows the first unfinished one. */
export function progressLines({ title, steps }: Work, ctx: ExtensionContext): string[] {
  const paint = (color: ThemeColor, text: string): string => (ctx.mode === "tui" ? ctx.ui.theme.fg(color, text) : text);
  const open = steps.map(({ status }) => status === "todo" || status === "doing");
  const heading = `${paint("accent", sanitizeLine(title, 60))} ${paint("muted", `${open.filter((is) => !is).length}/${steps.length}`)}`;
  if (!open.includes(true)) return [`${paint("success", "✓")} ${heading}`];

  const from = Math.max(0, Math.min(open.indexOf(true) - 1, steps.length - SHOWN_STEPS));
  const rows = steps.slice(from, from + SHOWN_STEPS).map(({ text, status }, index) => {
    const [mark, color] = MARKS[status];
    return `${paint(color, mark)} ${paint(status === "doing" ? "text" : "muted", `${from + index + 1}. ${sanitizeLine(text, 70)}`)}`;
  });
  const below = steps.length - from - rows.length;
  return [heading, ...rows, ...(below > 0 ? [paint("dim", `  and ${below} more`)] : [])];
}
