import { readdirSync, readFileSync } from "node:fs";
import { signal } from "../../../lib/runtime/process.ts";

/** Names the runs that a process descends from. Unlike a parent id or a process group, it survives `nohup` and `setsid`. */
const RUNS_VARIABLE = "PI_BELAY_RUNS";
/** A process may fork while it is being ended. */
const MAX_PASSES = 10;

export function runEnvironment(run: string): NodeJS.ProcessEnv {
  return { [RUNS_VARIABLE]: `${process.env[RUNS_VARIABLE] ?? ""} ${run} ` };
}

/** Kills every other process that has the run in that variable. Only Linux can tell which those are. */
export function killDescendants(run: string): void {
  if (process.platform !== "linux") return;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const pids = readdirSync("/proc")
      .map(Number)
      .filter((pid) => pid > 0 && pid !== process.pid);
    if (pids.filter((pid) => descendsFrom(pid, run) && signal(pid, "SIGKILL")).length === 0) return;
  }
}

function descendsFrom(pid: number, run: string): boolean {
  try {
    const variables = readFileSync(`/proc/${pid}/environ`, "latin1").split("\0");
    return variables.some((variable) => variable.startsWith(`${RUNS_VARIABLE}=`) && variable.includes(` ${run} `));
  } catch {
    // It has just ended, or is another user's.
    return false;
  }
}
