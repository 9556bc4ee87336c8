import type { Theme } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { count, sanitizeLine } from "../../lib/text/format.ts";
import type { PlanArguments } from "./tool.ts";

export function renderPlanCall(input: Partial<PlanArguments>, theme: Theme): Text {
  const lines =
    typeof input.content === "string" ? count(input.content.trimEnd().split("\n").length, "line") : undefined;
  const detail = [input.action, lines, input.comment, input.text, input.step, input.status].filter(Boolean).join(" ");
  return new Text(`${theme.fg("toolTitle", theme.bold("plan"))} ${theme.fg("muted", sanitizeLine(detail, 300))}`, 0, 0);
}
