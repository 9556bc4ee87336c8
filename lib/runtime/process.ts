import { execFileSync } from "node:child_process";
import { readFileSync, readlinkSync } from "node:fs";

/** Index of starttime in `/proc/<pid>/stat`, counted from the field after the program name. */
const START_FIELD = 19;
const ENDED = /^[ZX]/;
/** Stands for the start time where there is neither /proc nor ps, as on Windows. */
const UNKNOWN = "?";

/** Identifies a process by pid and start time, since pids are reused. Undefined for an ended process or a zombie. */
export function identityOf(pid: number): string | undefined {
  if (!Number.isInteger(pid) || pid <= 0) return undefined;
  const start = process.platform === "linux" ? startTimeFromProc(pid) : startTimeFromPs(pid);
  return start && `${pid} ${start}`;
}

/**
 * A reused pid, a reboot and a zombie count as dead. A process in another container is invisible: it counts as alive.
 */
export function isAlive(identity: string): boolean {
  const [pid, , boot, namespace] = identity.split(" ");
  if (process.platform === "linux" && boot === bootId() && namespace !== pidNamespace()) return true;
  return identityOf(Number(pid)) === identity;
}

function startTimeFromProc(pid: number): string | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  } catch (error) {
    // Any other failure, such as running out of descriptors, says nothing about the process.
    if (["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
  // The name may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2);
  return ENDED.test(fields) ? undefined : `${fields.split(" ")[START_FIELD]} ${bootId()} ${pidNamespace()}`;
}

function startTimeFromPs(pid: number): string | undefined {
  if (process.platform === "win32") return probeWithSignal(pid);
  let row: string;
  try {
    // A fixed locale and time zone, so that every Pi reads the same start time.
    const env = { PATH: "/bin:/usr/bin", LC_ALL: "C", TZ: "UTC" };
    row = execFileSync("ps", ["-o", "state=", "-o", "lstart=", "-p", String(pid)], { env, encoding: "utf8" }).trim();
  } catch (error) {
    const { status, code } = error as { status?: number; code?: string };
    if (code === "ENOENT") return probeWithSignal(pid);
    if (status === 1) return undefined;
    throw error;
  }
  return ENDED.test(row) ? undefined : row.split(/\s+/).slice(1).join("-");
}

function probeWithSignal(pid: number): string | undefined {
  try {
    process.kill(pid, 0);
    return UNKNOWN;
  } catch {
    // It has ended, or its pid has gone to another account.
    return undefined;
  }
}

function bootId(): string {
  return readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim();
}

function pidNamespace(): string {
  return readlinkSync("/proc/self/ns/pid");
}

/** Whether the process was there to be signalled. */
export function signal(pid: number, name: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}
