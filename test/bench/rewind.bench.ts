import { execFileSync } from "node:child_process";
import { bash, storeOf, write } from "../extensions/rewind/support.ts";
import { call } from "../support/model.ts";
import { startPi } from "../support/pi.ts";
import { ratios, timed } from "./figures.ts";
import { makeLargeRepo, pathOf } from "./many-files.ts";

const ROUNDS = 15;
const TURNS = {
  reads: () => [call("read", { path: "README.md" }), bash("ls packages")],
  one: (round) => [write(pathOf(round), `${round} ${performance.now()}\n`)],
  ten: (round) =>
    Array.from({ length: 10 }, (_, n) =>
      n % 2 ? bash(`date +%N > ${pathOf(n * 9999 + round)}`) : write(pathOf(n * 9999), `${performance.now()}\n`),
    ),
};

export default async function rewind() {
  const repo = makeLargeRepo((index) => `export const value = ${index};\n`);
  repo.git("gc", "--quiet");
  // Each reads its settings as it starts. The one without checkpoints has an agent directory of its own.
  const agentDir = `${repo.agentDir}-without`;
  const without = await startPi({ scratch: { ...repo, agentDir }, config: { disabled: ["rewind"] } });
  const pi = await startPi({ scratch: repo });
  const added = async (steps, other = pi) =>
    (await timed(() => other.prompt("go", steps()))) - (await timed(() => without.prompt("go", steps())));
  for (const each of [pi, without]) await each.prompt("warm", TURNS.reads());
  const first = await added(() => TURNS.one(0));

  const samples = { status: [], reads: [], one: [], ten: [], restart: [], back: [] };
  repo.git("status");
  for (let round = 1; round <= ROUNDS; round++) {
    samples.status.push(await timed(() => repo.git("status")));
    for (const [name, steps] of Object.entries(TURNS)) samples[name].push(await added(() => steps(round)));
  }
  await pi.stop();
  for (let round = 0; round < 5; round++) {
    const next = await startPi({ scratch: repo, onDialog: () => ({ value: "Yes" }) });
    await next.prompt("warm", TURNS.reads());
    samples.restart.push(await added(() => TURNS.one(round), next));
    samples.back.push(await timed(() => next.prompt("/rewind files")));
    await next.stop();
  }
  // du counts a file with two names once, for the first folder.
  const [, , own] = execFileSync("du", ["-sm", repo.cwd, storeOf(repo)], { encoding: "utf8" }).split(/\s+/);
  console.log(
    `100,000 files. The time that checkpoints add to a turn, against git status. The store takes ${own} MiB.`,
  );
  return ratios([
    ["a turn that only reads", samples.reads, samples.status],
    ["a turn with one write", samples.one, samples.status, 2],
    ["a turn with five writes and five commands", samples.ten, samples.status, 2],
    ["a new Pi's first such turn", samples.restart, samples.status],
    ["the first checkpoint of all", [first], samples.status],
    ["/rewind files, from the command to the report", samples.back, samples.status],
  ]);
}
