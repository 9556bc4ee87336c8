import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { choose } from "../../lib/ask/choice.ts";
import { count, joinPresent } from "../../lib/text/format.ts";
import { pickFiles } from "./pickers.ts";
import { type Plan, type Row, shownRows } from "./plan.ts";
import { labelOf, listRows, nameOfRow, noteOn, showDiff } from "./preview.ts";
import type { CheckpointStore } from "./store/store.ts";
import { MOVED_IN } from "./window.ts";

const CHOOSE = "Choose files";
const SHOW = "Show the changes";
const KEEP_REST = "Keep this and the rest as they are";

export interface Offer<Answer> {
  title: string;
  plan: Plan;
  remarks: string[];
  /** The options, and what each means. `movesFiles` says whether the plan is then carried out. */
  answers: { label: string; answer: Answer; movesFiles: boolean }[];
  no?: string;
}

/** Shows what a rewind would do and lets the person change that. Returns their answer, or nothing for a no. */
export async function offer<Answer>(
  ctx: ExtensionContext,
  store: CheckpointStore,
  { title, plan, remarks, answers, no = "No" }: Offer<Answer>,
): Promise<Answer | undefined> {
  const rows = shownRows(plan);
  const undecided = new Set(rows.filter(({ isConflict, doubt }) => isConflict && !doubt));
  const ask = (text: string, options: string[]): Promise<string | undefined> => choose(ctx, { text, options });
  const diff = (shown: Row[]): Promise<string> =>
    store.withContents((contents) => showDiff(shown, contents, ctx.mode === "tui" ? ctx.ui.theme : undefined));

  for (;;) {
    const text = joinPresent("\n\n", [title, listRows(plan, undecided).join("\n"), remarks.join("\n")]);
    if (!ctx.hasUI)
      throw new Error(`${text}\n\nNothing was changed, because that needs your yes. Run it in Pi's terminal.`);
    const doubtful = rows.filter(({ doubt, chosen }) => doubt && doubt !== MOVED_IN && !chosen);
    const tickDoubtful = `Also take back the ${count(doubtful.length, "file")} marked keep`;
    const more = [...(doubtful.length > 0 ? [tickDoubtful] : []), ...(rows.length > 0 ? [CHOOSE, SHOW] : [])];
    const picked = await ask(text, [...answers.map(({ label }) => label), ...more, no]);
    const given = answers.find(({ label }) => label === picked);
    if (given && (!given.movesFiles || (await decideConflicts()))) return given.answer;
    if (given) continue;
    if (picked === CHOOSE) for (const row of await pickFiles(ctx, rows)) undecided.delete(row);
    else if (picked === SHOW) {
      const shown = rows.filter((row) => row.chosen || noteOn(row));
      await ask(`What would change\n${await diff(shown)}`, ["Back"]);
    } else if (picked === tickDoubtful) {
      for (const row of doubtful) {
        if (row.isConflict) undecided.add(row);
        else row.chosen = row.choices[0];
        row.doubt = undefined;
      }
    } else return undefined;
  }

  /** False if the person backs out to the preview. */
  async function decideConflicts(): Promise<boolean> {
    for (const row of undecided) {
      const choices = row.chosen ? [...row.choices, undefined] : [undefined, ...row.choices];
      const labels = choices.map((choice) => labelOf(row, choice).replace(/^./, (first) => first.toUpperCase()));
      const text = `You or another program changed ${nameOfRow(row)} too. What should become of it?\n\nTaking back all of it would do this:${await diff([{ ...row, chosen: row.choices.at(-1) }])}`;
      const picked = await ask(text, [...labels, ...(undecided.size > 1 ? [KEEP_REST] : [])]);
      if (picked === undefined) return false;
      for (const each of picked === KEEP_REST ? [...undecided] : [row]) {
        each.chosen = choices[labels.indexOf(picked)];
        undecided.delete(each);
      }
    }
    return true;
  }
}
