import { getMarkdownTheme, type Theme } from "@earendil-works/pi-coding-agent";
import { type Component, Container, Markdown, Spacer, Text } from "@earendil-works/pi-tui";
import { count, sanitizeLine, stripControlChars } from "../../lib/text/format.ts";
import type { PlanArguments } from "./tool.ts";

/** Expanded, it shows the plan that the call carries. */
export function renderPlanCall(input: Partial<PlanArguments>, theme: Theme, expanded: boolean): Component {
  const content = typeof input.content === "string" ? input.content : "";
  const lines = content && count(content.trimEnd().split("\n").length, "line");
  const asked = Array.isArray(input.questions) && count(input.questions.length, "question");
  const detail = [input.action, lines, asked, input.comment, input.text, input.step, input.status];
  const muted = theme.fg("muted", sanitizeLine(detail.filter(Boolean).join(" "), 300));
  const call = new Container();
  call.addChild(new Text(`${theme.fg("toolTitle", theme.bold("plan"))} ${muted}`, 0, 0));
  if (!expanded || !content) return call;
  call.addChild(new Spacer(1));
  call.addChild(renderPlan(content, 0));
  return call;
}

export function renderPlan(markdown: string, padding: number): Component {
  return new Markdown(stripControlChars(markdown).trim(), padding, 0, getMarkdownTheme());
}
