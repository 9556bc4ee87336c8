import type { GitCall } from "./git-call.ts";
import { type Invocation, type Unwrapped, unwrap } from "./invocations.ts";
import { parseShell } from "./parse.ts";
import type { ShellRedirect, ShellScript } from "./script.ts";

/**
 * What the text of a bash command tells, for every rule that judges it. Whatever depends on the disk, such as where a
 * path leads, is left out: it can change while a question waits for its answer.
 */
export interface AnalyzedScript extends ShellScript {
  /** Where the script starts. */
  cwd: string;
  /** Every program that it starts, also through a wrapper such as `sudo` or `sh -c`. */
  readonly invocations: readonly Invocation[];
  /** Its own redirections, and those in the code that it gives to `sh -c` and the like. */
  readonly allRedirects: readonly ShellRedirect[];
  readonly gitCalls: readonly GitCall[];
}

/** Parses at once, and looks through wrappers on first use. */
export function analyzeScript(source: string, cwd: string): AnalyzedScript {
  const script = parseShell(source);
  let unwrapped: Unwrapped | undefined;
  const unwrapOnce = (): Unwrapped => (unwrapped ??= unwrap(script, cwd));
  return {
    ...script,
    cwd,
    get invocations() {
      return unwrapOnce().invocations;
    },
    get allRedirects() {
      return unwrapOnce().redirects;
    },
    get gitCalls() {
      return unwrapOnce().invocations.flatMap(({ git }) => git ?? []);
    },
  };
}

/** For a rule that fills in the values of variables. Where that changes nothing, the rules share one analysis. */
export function reanalyze(script: AnalyzedScript, source: string, cwd = script.cwd): AnalyzedScript {
  return source === script.source && cwd === script.cwd ? script : analyzeScript(source, cwd);
}
