import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import { sanitizeLine } from "../../lib/format.ts";
import type { Crew } from "./crew.ts";
import { figures } from "./figures.ts";
import type { RunSummary } from "./view.ts";

/** Pi shows ten lines of a widget. */
const SHOWN = 8;

/** The live view above the editor: a line for each run that is not over. */
export function showRuns(runs: RunSummary[], { extension, command }: Crew): void {
  const { ui, mode } = extension.hub.ctx;
  const paint = (color: ThemeColor, text: string): string => (mode === "tui" ? ui.theme.fg(color, text) : text);
  const ordered = runs.toSorted((a, b) => Number(b.status === "running") - Number(a.status === "running"));
  const lines = ordered.slice(0, SHOWN).map((run) => {
    if (run.status === "queued") return paint("dim", `○ ${run.agent} queued · ${sanitizeLine(run.task, 40)}`);
    return `${paint("accent", `▸ ${run.agent}`)} ${paint("muted", `${figures(run)} ·`)} ${sanitizeLine(run.activity, 38)}`;
  });
  const more = runs.length > SHOWN ? `and ${runs.length - SHOWN} more · ` : "";
  const hint = paint("dim", `  ${more}${command} to watch, ${command} stop to stop`);
  ui.setWidget("belay-subagents", runs.length > 0 ? [...lines, hint] : undefined);
}
