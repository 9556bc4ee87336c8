import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkout } from "../../scripts/paths.js";
import { call } from "../support/model.ts";
import { startPi } from "../support/pi.ts";
import { makeScratch } from "../support/scratch.ts";
import { median, table } from "./figures.ts";

const ROUNDS = 8;
const CALLS = 10;
const BUDGET = 1.2;

/** The least that confines Pi's commands with sandbox-runtime. */
const ALONE = `import { SandboxManager } from ${JSON.stringify(join(checkout, "node_modules/@anthropic-ai/sandbox-runtime/dist/index.js"))};
export default function (pi) {
  pi.on("session_start", (_event, { cwd }) =>
    SandboxManager.initialize({
      network: { allowedDomains: [], deniedDomains: [] },
      filesystem: { denyRead: ["~/.ssh"], allowWrite: [cwd], denyWrite: [] },
    }));
  pi.on("tool_call", async ({ input }) => void (input.command = await SandboxManager.wrapWithSandbox(input.command)));
  pi.on("tool_result", () => SandboxManager.cleanupAfterCommand());
  pi.on("session_shutdown", () => SandboxManager.reset());
}`;

/** The time from one model request to the next, around a command that says whether it is confined. */
export default async function sandbox(): Promise<boolean> {
  const entry = join(makeScratch({ git: false }).root, "alone.ts");
  writeFileSync(entry, ALONE);
  const setups = [
    { name: "bare Pi", pi: await startPi({ packages: [] }), prints: "[]", times: [] as number[] },
    {
      name: "sandbox-runtime alone",
      pi: await startPi({ packages: [], args: ["-e", entry] }),
      prints: "[1]",
      times: [] as number[],
    },
    { name: "pi-belay", pi: await startPi(), prints: "[1]", times: [] as number[] },
  ];
  for (let round = 0; round <= ROUNDS; round++) {
    for (const { name, pi, prints, times } of setups) {
      const { requests, results } = await pi.prompt(
        "go",
        Array(CALLS).fill(call("bash", { command: 'printf "[$SANDBOX_RUNTIME]"' })),
      );
      const odd = results.find(({ text }) => text !== prints);
      if (odd) throw new Error(`${name} printed ${odd.text}`);
      // The first round warms up.
      if (round > 0) times.push(...requests.slice(1).map(({ at }, index) => at - (requests[index]?.at ?? 0)));
    }
  }
  const [, alone = 0, ours = 0] = setups.map(({ times }) => median(times));
  console.log(
    table(
      setups.map(({ name, times }) => [
        name,
        `${median(times).toFixed(1)} ms`,
        `${(median(times) / alone).toFixed(2)}×`,
      ]),
    ),
  );
  console.log(`Medians of ${ROUNDS * CALLS} commands. The budget is ${BUDGET}×.`);
  return ours / alone <= BUDGET;
}
