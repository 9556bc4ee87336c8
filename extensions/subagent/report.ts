import { count, messageOf, outsideBlock } from "../../lib/text/format.ts";
import type { ReportDetails } from "./entries.ts";
import type { RunStore } from "./run-store.ts";
import { formatStats } from "./stats.ts";
import type { RunRecord } from "./view.ts";

const MAX_ANSWER_CHARS = 16_000;
/** For all the answers of one call together. */
const MAX_REPORT_CHARS = 48_000;

export interface Report {
  text: string;
  details: ReportDetails;
  failed: boolean;
}

/** What the model is told of the runs of one call. A chain's answers start at its last finished run. */
export function reportOf(runs: RunRecord[], chain: boolean, store: RunStore): Report {
  const lastDone = runs.findLastIndex(({ status }) => status === "done");
  const firstShown = chain ? Math.max(0, lastDone) : 0;
  const maxChars = Math.min(MAX_ANSWER_CHARS, Math.floor(MAX_REPORT_CHARS / (runs.length - firstShown)));
  const lines = runs.map((run, index) => {
    const heading = `${runs.length > 1 ? `${index + 1}. ` : ""}${run.agent} ${run.status}`;
    return `${heading} (${count(run.turns, "turn")} · ${formatStats(run)})${run.reason && `: ${run.reason}`}`;
  });
  const parts = runs.map((run, index) => {
    const answer = index >= firstShown && run.answer && answerOf(run, maxChars, store);
    return [lines[index], answer && run.status !== "done" && "Its partial output:", answer, run.work]
      .filter(Boolean)
      .join("\n");
  });
  return {
    text: parts.join("\n\n"),
    details: { lines: runs.map(({ status }, index) => ({ status, text: lines[index] ?? "" })) },
    failed: runs.some(({ status }) => status !== "done"),
  };
}

export function quote({ agent }: RunRecord, text: string): string {
  return outsideBlock(`subagent ${agent}`, text);
}

function answerOf(run: RunRecord, maxChars: number, store: RunStore): string {
  const whole = quote(run, run.answer);
  if (run.answer.length <= maxChars) return whole;
  const cut = `${quote(run, run.answer.slice(0, maxChars))}\nCut at ${maxChars.toLocaleString("en-US")} of ${count(run.answer.length, "character")}.`;
  try {
    return `${cut} For the whole, read ${store.saveAnswer(run.id, whole)}`;
  } catch (error) {
    return `${cut} The whole could not be saved: ${messageOf(error)}`;
  }
}
