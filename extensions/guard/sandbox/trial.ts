import type { Confined } from "./backend.ts";
import { execute } from "./execute.ts";
import type { Instance } from "./instance.ts";
import { type Command, Run } from "./run.ts";

const TIMEOUT_SECONDS = 20;

export interface Trial {
  /** Absent if it took too long. */
  exitCode: number | undefined;
  run: Run;
}

/**
 * Runs a script of the pack's own as the model's would run, but nobody is asked and nothing is recorded. A "bare" one
 * can write only /tmp, and is not supervised, which makes it quick.
 */
export async function runTrial(
  instance: Instance,
  where: "bare" | "sandbox" | "throwaway",
  script: string,
  env: NodeJS.ProcessEnv = {},
): Promise<Trial> {
  const { supervisor, backend } = instance;
  const placement = {
    in: where === "bare" ? "read-only" : where,
    unlocked: [],
    checked: [],
    named: [],
    written: [],
    credentials: [],
  };
  const command = { ...placement, call: undefined, source: script } as Command;
  const given = { shell: "/bin/sh", script, cwd: "/", env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env } };
  let run: Run;
  if (where === "bare") {
    run = new Run(command, { writable: [], locked: [], pinned: [], hidden: [], shown: [] });
    run.confined = await backend.start({ ...given, profile: run.profile, network: "none" });
  } else run = await supervisor.begin(command, (each, policy) => instance.confine(each, policy, given));
  const confined = run.confined as Confined;
  const ending = await execute(run, confined, { onData: () => {}, timeout: TIMEOUT_SECONDS });
  await supervisor.returned(run);
  if (!run.job) confined.release();
  return { exitCode: "exitCode" in ending ? ending.exitCode : undefined, run };
}
