import { spawn } from "node:child_process";
import { Problem } from "../../../lib/input/problem.ts";
import { signal as send } from "../../../lib/runtime/process.ts";
import { sanitizeLine } from "../../../lib/text/format.ts";
import { SAFE_CONFIG } from "../git.ts";
import type { Repository } from "../repository.ts";

const MAX_BYTES = 32 * 1024 * 1024;
/** Set when Pi itself is run by git, and then meant for another checkout. */
const OTHER_CHECKOUT = /^GIT_(?:DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|PREFIX)$/;

export interface RunOptions {
  input?: string;
  signal?: AbortSignal;
  variables?: NodeJS.ProcessEnv;
}

export interface Result {
  ok: boolean;
  stdout: string;
  stderr: string;
  /** It was stopped for printing too much. */
  cut: boolean;
}

/**
 * Runs a program with the person's environment, and so with their logins. It has no terminal, because a prompt for a
 * password would be drawn over Pi's screen.
 */
export function run(program: string, args: string[], cwd: string, options: RunOptions = {}): Promise<Result> {
  const { input, signal, variables } = options;
  signal?.throwIfAborted();
  const inherited = Object.entries(process.env).filter(([name]) => !OTHER_CHECKOUT.test(name));
  const quiet = { GIT_TERMINAL_PROMPT: "0", GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1" };
  const plain = { NO_COLOR: "1", CLICOLOR_FORCE: "0", GH_FORCE_TTY: "" };
  const env = { ...Object.fromEntries(inherited), ...quiet, ...plain, GIT_NO_REPLACE_OBJECTS: "1", ...variables };
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env, detached: process.platform !== "win32" });
    const stop = (): void => void (child.pid && (send(-child.pid, "SIGTERM") || child.kill()));
    const printed = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    let bytes = 0;
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].on("data", (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > MAX_BYTES) stop();
        else printed[stream].push(chunk);
      });
    }
    signal?.addEventListener("abort", stop);
    child.on("error", reject);
    child.on("close", (code) => {
      signal?.removeEventListener("abort", stop);
      if (signal?.aborted) return reject(signal.reason);
      const [stdout, stderr] = [Buffer.concat(printed.stdout).toString(), Buffer.concat(printed.stderr).toString()];
      resolve({ ok: code === 0 && bytes <= MAX_BYTES, stdout, stderr, cut: bytes > MAX_BYTES });
    });
    // It may end without reading.
    child.stdin.on("error", () => {}).end(input);
  });
}

/** Where to run git for the repository as a whole. Never a worktree, whose files the agent has written. */
export function baseDirOf({ main, common }: Repository): string {
  return main?.dir ?? common;
}

/** Git for what `hostGit` cannot do: read its input, or log in to a remote. No hook runs. */
export function runGit(cwd: string, args: string[], options?: RunOptions): Promise<Result> {
  return run(
    "git",
    ["--no-optional-locks", ...SAFE_CONFIG.flatMap((setting) => ["-c", setting]), ...args],
    cwd,
    options,
  );
}

/** The lines that git prints when it is given these. */
export async function pipeGit(
  cwd: string,
  args: string[],
  lines: string[],
  variables?: NodeJS.ProcessEnv,
): Promise<string[]> {
  const result = await runGit(cwd, args, { input: lines.map((line) => `${line}\n`).join(""), variables });
  if (!result.ok) throw new Problem(409, `git ${args[0]} failed: ${complaintOf(result)}`);
  return result.stdout.split("\n").filter(Boolean);
}

/** What a program said of its failure, in a line. A remote's URL may hold a token, so no URL keeps its user. */
export function complaintOf({ stderr }: Pick<Result, "stderr">): string {
  return sanitizeLine(withoutLogins(stderr).replace(/^(?:fatal|error): |^hint:.*/gm, ""), 600);
}

export function withoutLogins(text: string): string {
  return text.replace(/(?<=:\/\/)[^\s/]*@/g, "");
}
