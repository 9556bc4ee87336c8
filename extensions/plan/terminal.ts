import type { ExtensionContext, Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { count, sanitizeLine } from "../../lib/text/format.ts";
import type { StepStatus, Work } from "./steps.ts";
import type { PlanArguments } from "./tool.ts";

export const DECISION = "belay-plan-decision";

const SHOWN_STEPS = 6;
const MARKS: Record<StepStatus, [string, ThemeColor]> = {
  todo: ["○", "muted"],
  doing: ["▸", "accent"],
  done: ["✓", "success"],
  skipped: ["–", "dim"],
};

export function renderPlanCall(input: Partial<PlanArguments>, theme: Theme): Text {
  const lines =
    typeof input.content === "string" ? count(input.content.trimEnd().split("\n").length, "line") : undefined;
  const detail = [input.action, lines, input.comment, input.text, input.step, input.status].filter(Boolean).join(" ");
  return new Text(`${theme.fg("toolTitle", theme.bold("plan"))} ${theme.fg("muted", sanitizeLine(detail, 300))}`, 0, 0);
}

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
