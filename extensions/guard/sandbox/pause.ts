import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { signal } from "../../../lib/runtime/process.ts";
import type { Run } from "./run.ts";

const MAX_WAIT_MS = 1000;

/** Stops every process of the sandbox while Pi, which is outside it, works on files that they could swap. */
export class Pause {
  readonly #runs: () => Run[];
  #holders = 0;
  #stopping: Promise<Map<number, string>> | undefined;

  constructor(runs: () => Run[]) {
    this.#runs = runs;
  }

  /** Returns what ends the pause, and tells whether they stayed stopped: a process can arrange to be woken. */
  async begin(): Promise<() => boolean> {
    this.#holders++;
    this.#stopping ??= this.#stop();
    const stopped = await this.#stopping;
    return () => {
      const stayed = [...stopped].every(([pid, before]) => ["", before].includes(progressOf(pid)));
      if (--this.#holders > 0) return stayed;
      this.#stopping = undefined;
      for (const pid of stopped.keys()) signal(pid, "SIGCONT");
      return stayed;
    };
  }

  async #stop(): Promise<Map<number, string>> {
    const stopped = new Map<number, string>();
    const deadline = Date.now() + MAX_WAIT_MS;
    // Until two looks agree, since a signal takes a moment, and a process may fork in it.
    for (let isSettled = false; !isSettled && Date.now() < deadline; ) {
      isSettled = true;
      for (const pid of this.#runs().flatMap((run) => run.signalAll("SIGSTOP"))) {
        const progress = progressOf(pid);
        if (stopped.get(pid) !== progress || /^[RS]/.test(progress)) isSettled = false;
        stopped.set(pid, progress);
      }
      if (!isSettled) await setTimeout(1);
    }
    return stopped;
  }
}

/** Its state, and how often it has been given the processor. Empty where that cannot be told. */
function progressOf(pid: number): string {
  try {
    const status = readFileSync(`/proc/${pid}/status`, "latin1");
    const fields = [...status.matchAll(/^(?:State|\w+_ctxt_switches):\s*(\w+)/gm)].map(([, value]) => value);
    return fields[0] === "Z" ? "" : fields.join(" ");
  } catch {
    return "";
  }
}
