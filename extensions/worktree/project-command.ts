import { createLocalBashOperations } from "@earendil-works/pi-coding-agent";
import type { CommandResult, ConfinedCommand } from "../../lib/hub/offers.ts";
import { collectOutput } from "../../lib/runtime/command-output.ts";
import { sanitizeLine } from "../../lib/text/format.ts";

/** Runs a command with the person's own authority. The caller has their yes for that. */
export function runOnHost(given: ConfinedCommand): Promise<CommandResult> {
  const { command, dir, env, signal, timeoutSeconds: timeout } = given;
  return collectOutput(given, (onData) =>
    createLocalBashOperations().exec(command, dir, { onData, signal, timeout, env: { ...process.env, ...env } }),
  );
}

/** "exited with 1", for a command that failed. */
export function endingOf({ exitCode }: CommandResult): string {
  return exitCode === undefined ? "took too long" : `exited with ${exitCode}`;
}

export function lastLines(output: string, lines: number): string[] {
  const all = output.split(/[\r\n]+/).map((line) => sanitizeLine(line, 200));
  return all.filter(Boolean).slice(-lines);
}
