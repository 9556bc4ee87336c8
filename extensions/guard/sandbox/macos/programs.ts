import { execFile, spawnSync } from "node:child_process";

/** By absolute path, on the sealed system volume. */
export const PROGRAMS = {
  sandboxExec: "/usr/bin/sandbox-exec",
  ps: "/bin/ps",
  netstat: "/usr/sbin/netstat",
  lsof: "/usr/sbin/lsof",
};
export type Programs = typeof PROGRAMS;

const OPTIONS = {
  cwd: "/",
  env: { LC_ALL: "C", TZ: "UTC" },
  encoding: "utf8",
  timeout: 10_000,
  maxBuffer: 64 * 1024 * 1024,
} as const;

/** Whatever it exits with: ps and lsof fail if one of the processes that they were asked about has ended. */
export function outputOf(program: string, args: string[]): Promise<string> {
  return new Promise((resolve) =>
    execFile(program, args, OPTIONS, (error, stdout) => resolve(error?.killed ? "" : stdout)),
  );
}

export function outputNow(program: string, args: string[]): string {
  const { error, stdout } = spawnSync(program, args, OPTIONS);
  return error ? "" : stdout;
}
