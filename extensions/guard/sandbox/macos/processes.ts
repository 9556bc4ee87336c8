import { basename } from "node:path";
import type { SandboxProcess } from "../backend.ts";
import { outputNow, outputOf } from "./programs.ts";

/** Set for each command. A daemon that has left both its parent and its group still has it. */
export const FAMILY_VARIABLE = "BELAY_COMMAND";
const LISTING = [
  "-A",
  "-ww",
  ...["pid", "ppid", "pgid", "uid", "rss", "state", "lstart", "comm"].flatMap((name) => ["-o", `${name}=`]),
];
const ROW = /^ *(\d+) +(\d+) +(\d+) +(-?\d+) +(\d+) +(\S+) +(\w+ +\w+ +\d+ +[\d:]+ +\d+) +(.*)$/gm;
const REFRESH_MS = 400;
const MAX_AGE_MS = 2000;

export interface ProcessRow extends SandboxProcess {
  parent: number;
  group: number;
  user: number;
  /** With its start time, since pids are reused. */
  identity: string;
}

/** Without zombies. */
export function parseProcesses(listing: string): ProcessRow[] {
  return [...listing.matchAll(ROW)]
    .filter((row) => !row[6]?.startsWith("Z"))
    .map(([, pid, parent, group, user, kilobytes, , started, program = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      user: Number(user),
      bytes: Number(kilobytes) * 1024,
      identity: `${pid} ${started}`,
      name: basename(program.trim()),
    }));
}

/** The processes of one command, as last seen. */
export interface Family {
  readonly id: string;
  groups: Set<number>;
  members: ProcessRow[];
}

/** Follows each command's processes by `ps`. That is slow, so it mostly runs in the background, once for them all. */
export class ProcessTable {
  readonly #ps: string;
  readonly #families = new Set<Family>();
  #rows: ProcessRow[] = [];
  #readAt = 0;
  /** Goes up with each listing that is begun and each change. One that was begun before `#outdated` is dropped. */
  #clock = 0;
  #outdated = 0;

  constructor(ps: string) {
    this.#ps = ps;
  }

  /** How many processes this account has. */
  get count(): number {
    return this.#rows.filter(({ user }) => user === process.getuid?.()).length;
  }

  get groups(): number[] {
    return [...this.#families].flatMap(({ groups }) => [...groups]);
  }

  /** `leader` has a session of its own. */
  add(id: string, leader: number): Family {
    const family: Family = { id, groups: new Set([leader]), members: [] };
    this.#families.add(family);
    this.invalidate();
    return family;
  }

  remove(family: Family): void {
    this.#families.delete(family);
  }

  /** Makes the next look a fresh one. */
  invalidate(): void {
    this.#readAt = 0;
    this.#outdated = ++this.#clock;
  }

  membersOf(family: Family): ProcessRow[] {
    if (!this.#families.has(family)) return [];
    const living = family.members.filter(({ pid }) => exists(pid));
    // One that has ended may have left a successor.
    const isUnsure = living.length === 0 && family.members.length + family.groups.size > 0;
    if (!isUnsure && Date.now() - this.#readAt < MAX_AGE_MS) return living;
    this.#take(outputNow(this.#ps, LISTING), ++this.#clock);
    return family.members;
  }

  async refresh(maxAge = REFRESH_MS): Promise<void> {
    if (Date.now() - this.#readAt < maxAge) return;
    const begun = ++this.#clock;
    const listing = await outputOf(this.#ps, LISTING);
    if (begun > this.#outdated) this.#take(listing, begun);
  }

  #take(listing: string, begun: number): void {
    const rows = parseProcesses(listing);
    // Ps cannot start when the account has no process to spare. What was last seen can still be ended.
    if (rows.length === 0) return;
    const before = new Set(this.#rows.filter(({ parent }) => parent === 1).map(({ identity }) => identity));
    this.#rows = rows;
    this.#readAt = Date.now();
    this.#outdated = begun;
    const orphans = rows.filter(
      ({ parent, user, identity }) => parent === 1 && user === process.getuid?.() && !before.has(identity),
    );
    const environments = this.#families.size === 0 ? [] : this.#environmentsOf(orphans);
    for (const family of this.#families) {
      const marked = environments.filter((line) => line.includes(`${FAMILY_VARIABLE}=${family.id}`));
      family.members = membersAmong(
        rows,
        family,
        marked.map((line) => Number.parseInt(line, 10)),
      );
      family.groups = new Set(family.members.map(({ group }) => group));
    }
  }

  #environmentsOf(rows: ProcessRow[]): string[] {
    if (rows.length === 0) return [];
    const pids = rows.map(({ pid }) => pid).join(",");
    return outputNow(this.#ps, ["-E", "-ww", "-o", "pid=", "-o", "command=", "-p", pids])
      .split("\n")
      .filter((line) => rows.some(({ pid }) => Number.parseInt(line, 10) === pid));
  }
}

/** A group lies within one session, so whatever shares a group with a member is one too. */
function membersAmong(rows: ProcessRow[], family: Family, marked: number[]): ProcessRow[] {
  const known = new Set(family.members.map(({ identity }) => identity));
  const groups = new Set(family.groups);
  const pids = new Set<number>();
  for (let size = -1; size !== pids.size; ) {
    size = pids.size;
    for (const { pid, parent, group, identity } of rows) {
      if (!known.has(identity) && !groups.has(group) && !pids.has(parent) && !marked.includes(pid)) continue;
      pids.add(pid);
      groups.add(group);
    }
  }
  return rows.filter(({ pid }) => pids.has(pid));
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
