import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/model.ts";
import { startPi } from "../support/pi.ts";
import { makeScratch } from "../support/scratch.ts";
import { median, table } from "./figures.ts";

const ROUNDS = 10;
const CALLS = 10;
const BUDGET = 3;
const DENIED = [".env", "*.pem", "*.key", "secrets.json", "id_rsa", "*.p12"];

/** 200,000 files in 2,000 folders. `denied` of them match the list. */
function largeProject(denied: number): ReturnType<typeof makeScratch> {
  const scratch = makeScratch();
  for (let folder = 0; folder < 2000; folder++) {
    const dir = join(scratch.cwd, `area-${folder % 40}`, `part-${folder}`);
    mkdirSync(dir, { recursive: true });
    for (let file = 0; file < 100; file++)
      writeFileSync(join(dir, `${file}.${file * 2000 + folder < denied ? "pem" : "ts"}`), "");
  }
  return scratch;
}

type Setup = { name: string; pi: Awaited<ReturnType<typeof startPi>> };

/** Each setup's median time from one model request to the next, around a command that says whether it is confined. */
async function measure(setups: Setup[], rounds: number): Promise<number[]> {
  const times = setups.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, { name, pi }] of setups.entries()) {
      const { requests, results } = await pi.prompt(
        "go",
        Array(CALLS).fill(call("bash", { command: 'printf "[$SANDBOX_RUNTIME]"' })),
      );
      const odd = results.find(({ text }) => text !== (index === 0 ? "[]" : "[1]"));
      if (odd) throw new Error(`${name} printed ${odd.text}`);
      // The first round warms up.
      if (round > 0) times[index]?.push(...requests.slice(1).map(({ at }, before) => at - (requests[before]?.at ?? 0)));
    }
  }
  const medians = times.map(median);
  const [bare = 0] = medians;
  console.log(
    table(
      medians.map((time, index) => [
        setups[index]?.name ?? "",
        `${time.toFixed(1)} ms`,
        `${(time / bare).toFixed(2)}×`,
      ]),
    ),
  );
  console.log(`Medians of ${rounds * CALLS} commands.`);
  return medians;
}

export default async function sandbox(): Promise<boolean> {
  const barePi = async (): Promise<Setup> => ({ name: "bare Pi", pi: await startPi({ packages: [] }) });
  const [bare = 0, ours = 0] = await measure([await barePi(), { name: "pi-belay", pi: await startPi() }], ROUNDS);
  console.log(`The budget is ${BUDGET}×.\n`);
  const config = { guard: { deny: { paths: DENIED } } };
  await measure(
    [
      await barePi(),
      { name: "200,000 files, six denied names, 10 matches", pi: await startPi({ scratch: largeProject(10), config }) },
      { name: "the same with 3,500 matches", pi: await startPi({ scratch: largeProject(3500), config }) },
    ],
    2,
  );
  return ours / bare <= BUDGET;
}
