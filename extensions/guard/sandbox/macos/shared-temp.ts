import { execFileSync } from "node:child_process";
import { lstatSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasEntry } from "../../../../lib/fs/letter-case.ts";
import { isUnder, leadsTo, namesBelow, realLocation } from "../../../../lib/fs/path.ts";
import type { CommandTemp } from "../command-temp.ts";
import { TEMP_PREFIX, type TempFolder } from "../temp-folder.ts";

export const RUN_PREFIX = "belay-run-";
/** Any session's folders, and where Pi, tmux, ssh-agent and launchd put what runs outside. They need not exist yet. */
export const RESERVED_NAMES = `(${TEMP_PREFIX}|${RUN_PREFIX}|tmux-|ssh-|com\\.apple\\.launchd\\.)[^/]*|jiti|node-compile-cache`;
const RANDOM = "[A-Za-z0-9]";
/** What `mktemp` makes in the per-user temp folder, whatever $TMPDIR says. Seatbelt's patterns have no counts. */
const MKTEMP_NAMES = `[^/]+\\.${RANDOM.repeat(8)}(${RANDOM.repeat(2)})?`;
const IS_RESERVED = new RegExp(`^(?:${RESERVED_NAMES})$`, "i");

/** What one command may write in the temp folders. */
export interface TempAccess {
  /** Its $TMPDIR. */
  own: string;
  /** The machine's folders in which it may make names: any, or those that match a pattern. */
  shared: [dir: string, pattern?: string][];
  /** What the machine has there. */
  machines: string[];
}

/**
 * The /tmp of commands on macOS, which has no mounts to give them another. A name there is theirs if it is free, or if
 * it appeared while a command or a file tool ran. That is noted on disk, so that subagents agree with their parent.
 */
export class SharedTemp implements CommandTemp {
  readonly folder: TempFolder;
  readonly shared: TempAccess["shared"];
  readonly #tmp: string;

  constructor(folder: TempFolder, tmp = "/tmp", perUser = perUserTemp()) {
    this.folder = folder;
    this.#tmp = realLocation(tmp);
    this.shared = [[this.#tmp], ...perUser.flatMap(leadsTo).map((dir): [string, string] => [dir, MKTEMP_NAMES])];
  }

  /** Spelled short, since a socket's path may have only 103 bytes. */
  get variable(): string {
    return this.#own.replace(/^\/private(?=\/tmp\/)/, "");
  }

  get #own(): string {
    return join(this.folder.ensure(), "tmp");
  }

  isPrivate(path: string): boolean {
    const { current } = this.folder;
    if (current && isUnder(join(current, "tmp"), path)) return true;
    const top = this.#topOf(path);
    return top !== undefined && !this.#isMachines(top);
  }

  storedAt(path: string): string {
    return path;
  }

  claim(paths: readonly string[]): () => void {
    const tops = paths.flatMap((path) => (this.isPrivate(path) ? (this.#topOf(path) ?? []) : []));
    return () => this.#note(() => tops);
  }

  access(): TempAccess {
    return { own: this.#own, shared: this.shared, machines: this.#list().filter((path) => this.#isMachines(path)) };
  }

  /** Call this when the shell that had `access` has ended. */
  settle(access: TempAccess): void {
    const machines = new Set(access.machines);
    this.#note(() => this.#list().filter((path) => !machines.has(path)));
  }

  #topOf(path: string): string | undefined {
    const [name] = isUnder(this.#tmp, path) ? namesBelow(this.#tmp, path) : [];
    return name === undefined || IS_RESERVED.test(name) ? undefined : join(this.#tmp, name);
  }

  #list(): string[] {
    return this.shared.flatMap(([dir, pattern = "[^/]+"]) => {
      const wanted = new RegExp(`^(?:${pattern})$`);
      const names = hasEntry(dir) ? readdirSync(dir) : [];
      return names.filter((name) => wanted.test(name) && !IS_RESERVED.test(name)).map((name) => join(dir, name));
    });
  }

  #isMachines(path: string): boolean {
    const mark = this.#markOf(path);
    return mark !== undefined && !hasEntry(mark);
  }

  /** Named after the file itself, so that one which the person makes under the same name later is theirs. */
  #markOf(path: string): string | undefined {
    const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
    return stats && join(this.folder.ensure(), "claimed", `${stats.dev}-${stats.ino}-${stats.birthtimeNs}`);
  }

  #note(paths: () => string[]): void {
    try {
      for (const mark of paths().flatMap((path) => this.#markOf(path) ?? [])) {
        mkdirSync(join(mark, ".."), { recursive: true });
        writeFileSync(mark, "");
      }
    } catch {
      // On a full disk the name counts as the machine's, and is read-only.
    }
  }
}

function perUserTemp(): string[] {
  try {
    return [execFileSync("/usr/bin/getconf", ["DARWIN_USER_TEMP_DIR"], { encoding: "utf8", stdio: "pipe" }).trim()];
  } catch {
    return [];
  }
}
