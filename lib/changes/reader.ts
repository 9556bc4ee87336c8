import { ownershipProblem } from "../git/ownership.ts";
import { streamGit, withGit } from "../git/run.ts";
import type { Offers } from "../hub/offers.ts";
import { Problem } from "../input/problem.ts";
import { messageOf, sanitizeLine } from "../text/format.ts";

/** Less than a page waits for its answer. */
const PATIENCE_SECONDS = 15;
const MAX_BYTES = 64 * 1024 * 1024;

export interface ReadOptions {
  /** Git is stopped once it has printed more than either. */
  maxBytes?: number;
  maxLines?: number;
  signal?: AbortSignal;
}

/** Runs a git command that only reads. Mind that `git diff` locks the index whatever it is told: use `diff-index`. */
export interface GitReader {
  dir: string;
  read(args: string[], options?: ReadOptions): Promise<{ text: string; bytes: Buffer; cut: boolean }>;
}

/** A pathspec for exactly this path, whatever it starts with or holds. */
export function literal(path: string): string {
  return `:(literal)${path || "."}`;
}

export function gitReader(offers: Offers, dir: string): GitReader {
  return { dir, read: (args, options = {}) => read(offers, dir, args, options) };
}

async function read(offers: Offers, dir: string, args: string[], options: ReadOptions): ReturnType<GitReader["read"]> {
  const { maxBytes = MAX_BYTES, maxLines = Number.POSITIVE_INFINITY, signal } = options;
  const enough = new AbortController();
  const overdue = AbortSignal.timeout(PATIENCE_SECONDS * 1000);
  const chunks: Buffer[] = [];
  let [bytes, lines] = [0, 0];

  const collect = (chunk: Buffer): void => {
    if (enough.signal.aborted) return;
    chunks.push(chunk);
    bytes += chunk.length;
    for (let at = chunk.indexOf("\n"); at >= 0; at = chunk.indexOf("\n", at + 1)) lines++;
    if (bytes > maxBytes || lines > maxLines) enough.abort();
  };
  const words = ["-c", "core.fsmonitor=false", ...args];
  const stop = AbortSignal.any([enough.signal, overdue, ...(signal ? [signal] : [])]);
  try {
    await withGit(offers, dir, (git) => streamGit(git, words, collect, overdue), [], stop);
  } catch (error) {
    if (overdue.aborted) throw new Problem(409, `git ${args[0]} took more than ${PATIENCE_SECONDS} seconds.`);
    const said = messageOf(error).replace(/git exited with \d+$/, "");
    // With nothing to say, 1 is how grep reports that it found nothing.
    const foundNothing = messageOf(error) === "git exited with 1";
    if (!enough.signal.aborted && !foundNothing) {
      throw ownershipProblem(said) ?? new Problem(409, `git ${args[0]} failed: ${sanitizeLine(said, 300)}`);
    }
  }
  const printed = Buffer.concat(chunks);
  return { text: printed.toString(), bytes: printed, cut: enough.signal.aborted };
}
