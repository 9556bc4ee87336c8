import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { checkout } from "../../scripts/paths.js";
import { openScope } from "../support/cleanup.ts";
import { call } from "../support/model.ts";
import { startPi } from "../support/pi.ts";
import { makeScratch } from "../support/scratch.ts";
import { median, table } from "./figures.ts";
import { install } from "./peers.ts";

const COLD_RUNS = 11;
const WARM_RUNS = 21;

const FIGURES = [
  { label: "time to the first request", runs: "warm", of: "start", unit: "ms", budget: 1.15 },
  { label: "the same, empty caches", runs: "cold", of: "start", unit: "ms", budget: 2 },
  { label: "through a read, a command and a write", runs: "warm", of: "work", unit: "ms", budget: 1.6 },
  { label: "the same, empty caches", runs: "cold", of: "work", unit: "ms", budget: 2 },
  { label: "resident memory", runs: "warm", of: "memory", unit: "MiB", budget: 1.05 },
  { label: "prompt and tools", runs: "warm", of: "prompt", unit: "bytes", budget: 2.1 },
] as const;

type Sample = Record<(typeof FIGURES)[number]["of"], number>;

interface Setup {
  name: string;
  packages: string[];
  /** What the model must be offered, or the packages did not load and would only look cheap. */
  tools: string[];
}

/** Starts Pi once, with its compile caches in `cache`, and has it read, run and write. */
export async function measure({ name, packages, tools }: Setup, cache: string): Promise<Sample> {
  const close = openScope();
  try {
    const pi = await startPi({ packages, env: { TMPDIR: cache } });
    let memory = Number.NaN;
    let measuring = 0;
    const read = () => {
      const start = performance.now();
      memory = Number(execFileSync("ps", ["-o", "rss=", "-p", String(pi.child.pid)], { encoding: "utf8" })) / 1024;
      measuring = performance.now() - start;
      return call("read", { path: "README.md" });
    };
    const steps = [
      read,
      call("bash", { command: "git status --short" }),
      call("write", { path: "new.txt", content: "x" }),
    ];
    const { requests, results } = await pi.prompt("hello", steps);
    const [request] = requests;
    const missing = tools.filter((tool) => !request?.tools.includes(tool));
    if (!request || missing.length > 0) {
      throw new Error([`"${name}" started without ${missing.join(", ")}.`, ...pi.notices(), pi.stderr()].join("\n"));
    }
    // A refused call, or a command outside the sandbox, would only look cheap.
    if (
      results.length < steps.length ||
      results.some(({ isError }) => isError) ||
      /no sandbox/.test(pi.status() ?? "")
    ) {
      throw new Error(`"${name}" did not do the work: ${JSON.stringify(results)}`);
    }
    return {
      start: request.at - pi.startedAt,
      work: requests.at(-1).at - pi.startedAt - measuring,
      memory,
      prompt: Buffer.byteLength(JSON.stringify([request.body.messages, request.body.tools])),
    };
  } finally {
    await close();
  }
}

/** The pack as its tarball installs, between bare Pi and the two packages that it is measured against. */
function makeSetups() {
  const { root } = makeScratch({ git: false });
  const tarball = execFileSync("npm", ["pack", "--silent", "--pack-destination", root], {
    cwd: checkout,
    encoding: "utf8",
  });
  const installed = [
    { name: "pi-belay", tools: ["plan", "board"], ...install("pi-belay", join(root, tarball.trim())) },
    { name: "pi-web-access", tools: ["web_search"], ...install("pi-web-access") },
    { name: "pi-subagents", tools: ["subagent"], ...install("pi-subagents") },
  ];
  for (const { name, version, MiB, packages } of installed) {
    console.log(`${name} ${version} installs ${MiB.toFixed(0)} MiB in ${packages} packages.`);
  }
  return [
    { name: "bare Pi", packages: [], tools: ["read"] },
    ...installed.map((one) => ({ ...one, packages: [one.dir] })),
  ];
}

export default async function startup(): Promise<boolean> {
  const caches = makeScratch({ git: false }).root;
  const columns = makeSetups().map((setup) => ({ ...setup, cache: "", cold: [] as Sample[], warm: [] as Sample[] }));
  // Interleaved, so that a slow spell of the machine falls on every setup alike.
  for (let run = 0; run < COLD_RUNS + WARM_RUNS; run++) {
    const isCold = run < COLD_RUNS;
    for (const column of columns) {
      if (isCold) column.cache = mkdtempSync(join(caches, "cache-"));
      column[isCold ? "cold" : "warm"].push(await measure(column, column.cache));
    }
  }

  let withinBudgets = true;
  const rows = FIGURES.map(({ label, runs, of, unit, budget }) => {
    const [bare = Number.NaN, ...others] = columns.map((column) => median(column[runs].map((sample) => sample[of])));
    const cells = others.map((value, index) => {
      const holds = index > 0 || value / bare <= budget;
      withinBudgets &&= holds;
      return `${(value / bare).toFixed(2)}× (${value.toFixed(0)} ${unit})${holds ? "" : " OVER"}`;
    });
    return [label, `${budget.toFixed(2)}×`, `${bare.toFixed(0)} ${unit}`, ...cells];
  });
  console.log(table([["", "budget", ...columns.map(({ name }) => name)], ...rows]));
  console.log(`Medians of ${WARM_RUNS} runs, and of ${COLD_RUNS} with empty caches.`);
  return withinBudgets;
}
