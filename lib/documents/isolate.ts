import { spawn } from "node:child_process";
import { builtFile } from "../build/pack.ts";
import { scriptLaunch } from "../runtime/platform.ts";
import { count } from "../text/format.ts";
import { type Limits, MIB } from "./limits.ts";
import type { Job, Outcome } from "./parse.ts";
import { type Converted, unreadable } from "./source.ts";

/** A process rather than a thread: only a process can be held to a total of memory, and be killed at any moment. */
export function parseInChild(job: Job, limits: Limits, signal?: AbortSignal): Promise<Converted> {
  const { args, env } = scriptLaunch(builtFile("parser-process.js"));
  const child = spawn(process.execPath, args, {
    // None of Pi's keys or Node options. Spreadsheet dates have no time zone, so none may shift them.
    env: { ...env, TZ: "UTC" },
    windowsHide: true,
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    killSignal: "SIGKILL",
    timeout: limits.seconds * 1000,
    signal,
  });
  return new Promise<Converted>((resolve, reject) => {
    child.on("message", (outcome: Outcome | "memory") => {
      const memory = `it needs more than ${limits.memoryBytes / MIB} MiB of memory. Split it.`;
      if (outcome === "memory") reject(unreadable(memory));
      else if ("cause" in outcome) reject(unreadable(outcome.cause));
      else resolve(outcome);
    });
    child.on("error", (error) => reject(signal?.aborted ? signal.reason : unreadable(`its parser failed (${error}).`)));
    child.on("close", (code, killedBy) => {
      const slow = `it takes more than ${count(limits.seconds, "second")} to parse. Split it.`;
      reject(unreadable(child.killed ? slow : `its parser stopped (${killedBy ?? `exit code ${code}`}).`));
    });
    // A child that ends before it has the whole job is reported when it closes.
    child.send({ job, memoryBytes: limits.memoryBytes }, () => {});
  }).finally(() => child.kill("SIGKILL"));
}
