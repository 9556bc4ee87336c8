import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkout } from "../../scripts/paths.js";
import { entriesOf } from "../extensions/guard/record-support.ts";
import { openScope } from "../support/cleanup.ts";
import { call } from "../support/model.ts";
import { startPi } from "../support/pi.ts";
import type { PiOptions } from "../support/pi-setup.ts";
import { median, table } from "./figures.ts";

const BUDGET = 1.1;
/** Two starts of the same Pi can differ by as much as the budget. */
const STARTS = 15;
const PROMPTS = 12;
const CALLS = 10;
/** The first prompts load the gate and warm both Pis up. */
const WARM_UP = 2;
const FILE = "export const value = 1;\n".repeat(50);

const GUARD = {
  packages: [],
  args: ["-e", join(checkout, "extensions", "guard", "index.ts")],
};
const SETUPS: { name: string; options: PiOptions; judged?: boolean }[] = [
  { name: "bare Pi", options: { packages: [] } },
  { name: "bare Pi again, to show the noise", options: { packages: [] } },
  { name: "the guard", options: GUARD, judged: true },
  {
    name: "the guard with both ceilings",
    options: { ...GUARD, config: { guard: { actionsPerHour: 9999, costPerDay: 9 } } },
  },
  { name: "the whole pack", options: {} },
];

/** For each setup, the milliseconds from each model request to the next in one conversation. */
async function converse(): Promise<number[][]> {
  const close = openScope();
  try {
    const runs = [];
    for (const { options } of SETUPS) {
      const pi = await startPi(options);
      writeFileSync(join(pi.cwd, "a.ts"), FILE);
      await pi.send({ type: "get_state" });
      runs.push({ pi, gaps: [] as number[] });
    }
    // Interleaved, and in a turning order, so that a slow spell of the machine falls on all alike.
    for (let prompt = 0; prompt < PROMPTS; prompt++) {
      const turn = prompt % runs.length;
      for (const { pi, gaps } of [...runs.slice(turn), ...runs.slice(0, turn)]) {
        const { requests, results } = await pi.prompt("go", Array(CALLS).fill(call("read", { path: "a.ts" })));
        if (results.some(({ isError }) => isError)) throw new Error(`A read failed: ${results[0]?.text}`);
        gaps.push(...requests.slice(1).map(({ at }, index) => at - (requests[index]?.at ?? Number.NaN)));
      }
    }
    for (const { pi } of runs.slice(2)) {
      const verdicts = entriesOf(pi).filter(({ type }) => type === "verdict").length;
      if (verdicts !== PROMPTS * CALLS) throw new Error(`Only ${verdicts} verdicts are on record.`);
    }
    return runs.map(({ gaps }) => gaps);
  } finally {
    await close();
  }
}

export default async function gate(): Promise<boolean> {
  const starts: number[][][] = [];
  for (let start = 0; start < STARTS; start++) starts.push(await converse());
  const gapsOf = (setup: number, from: number, to?: number) =>
    starts.flatMap((runs) => runs[setup]?.slice(from, to) ?? []);
  const mean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;
  const warm = WARM_UP * CALLS;

  let withinBudget = true;
  const rows = SETUPS.map(({ name, judged }, setup) => {
    const ratio = (figure: typeof mean, from: number, to?: number) =>
      figure(gapsOf(setup, from, to)) / figure(gapsOf(0, from, to));
    const over = judged === true && ratio(median, warm) >= BUDGET;
    withinBudget &&= !over;
    return [
      name,
      judged ? `${BUDGET.toFixed(2)}×` : "none",
      `${ratio(median, warm).toFixed(2)}× (${median(gapsOf(setup, warm)).toFixed(2)} ms)${over ? " OVER" : ""}`,
      `${ratio(mean, warm).toFixed(2)}×`,
      `${ratio(median, 1, warm).toFixed(2)}×`,
      `${median(gapsOf(setup, 0, 1)).toFixed(0)} ms`,
    ];
  });
  const heading = ["request to request, around a read", "budget", "median", "mean", `calls 2 to ${warm}`, "first call"];
  console.log(table([heading, ...rows]));
  console.log(
    `Calls ${warm + 1} to ${PROMPTS * CALLS} of a conversation, in ${STARTS} starts. The model answers at once.`,
  );
  return withinBudget;
}
