import { type ChildProcess, execFile } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { promisify } from "node:util";
import { convertDocument } from "../../lib/documents/convert.ts";
import { makePdf } from "../lib/documents/make-pdf.ts";
import { median, table } from "./figures.ts";

const RUNS = 5;
const SIZES = [1, 50, 500];
/** Ten times the pages may cost ten times as much, beyond what a single page costs, with room for noise. */
const BUDGET = 12;

function manual(pages: number) {
  const line = (page: number, row: number) =>
    `Rule ${page}.${row}: check the knot, the harness and the belay before each climb.`;
  const text = (page: number) => Array.from({ length: 50 }, (_, row) => line(page, row)).join("\n");
  return { name: "manual.pdf", bytes: makePdf(Array.from({ length: pages }, (_, page) => text(page + 1))) };
}

async function milliseconds(pages: number): Promise<number> {
  const source = manual(pages);
  const started = performance.now();
  const { markdown } = await convertDocument(source);
  if (!markdown.includes(`Rule ${pages}.49`)) throw new Error(`The last line of ${pages} pages is missing.`);
  return performance.now() - started;
}

/** The most that the parsing process holds. A run of its own, because watching takes time. */
async function mebibytes(pages: number): Promise<number> {
  let parser: ChildProcess | undefined;
  const started = (message: unknown) => {
    parser ??= (message as { process: ChildProcess }).process;
  };
  subscribe("child_process", started);
  const converting = convertDocument(manual(pages));
  unsubscribe("child_process", started);
  let peak = 0;
  while (parser?.signalCode === null && parser.exitCode === null) {
    const { stdout } = await promisify(execFile)("ps", ["-o", "rss=", "-p", String(parser.pid)]).catch(() => ({
      stdout: "0",
    }));
    peak = Math.max(peak, Number(stdout) / 1024);
  }
  await converting;
  return peak;
}

export default async function documents(): Promise<boolean> {
  let holds = true;
  const rows = [["PDF", "1 page", "50 pages", "500 pages", "500 to 50", "less one page's cost", "budget"]];
  for (const [label, measure] of [
    ["time, ms", milliseconds],
    ["peak memory, MiB", mebibytes],
  ] as const) {
    const samples = SIZES.map((): number[] => []);
    for (let run = 0; run < RUNS; run++) {
      for (const [index, pages] of SIZES.entries()) samples[index]?.push(await measure(pages));
    }
    const [one = 0, fifty = 0, many = 0] = samples.map(median);
    const growth = (many - one) / (fifty - one);
    holds &&= growth <= BUDGET;
    const ratios = [many / fifty, growth].map((ratio) => `${ratio.toFixed(1)}×`);
    rows.push([
      label,
      ...[one, fifty, many].map((value) => value.toFixed(0)),
      ...ratios,
      `${BUDGET}×${growth <= BUDGET ? "" : " OVER"}`,
    ]);
  }
  console.log(table(rows));
  console.log(`Medians of ${RUNS} runs.`);
  return holds;
}
