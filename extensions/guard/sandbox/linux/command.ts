import { type ChildProcess, execFile } from "node:child_process";
import { once } from "node:events";
import { close, existsSync, lstatSync, openSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { quote } from "../../../../lib/shell/quote.ts";
import type { Confined, Launch, LiveMounts, Port, SandboxProcess } from "../backend.ts";
import { gatedShell } from "../script.ts";
import { type Layout, SHARED } from "./layout.ts";
import { coverLine, MountTable } from "./mount-table.ts";
import { failureOf, type Namespaces } from "./namespaces.ts";
import { familyOf, type ProcessRow } from "./processes.ts";
import { withoutUnixSockets } from "./seccomp.ts";
import { FILTER, GATE, type Stage } from "./stage.ts";

/** They make a program load code, so only the command's own shell gets them, and nothing before it. */
const LOADS_CODE = /^(?:LD_\w+|GCONV_PATH|LOCPATH|NLSPATH|GLIBC_TUNABLES)$/;

export interface CommandSetting {
  namespaces: Namespaces;
  launch: Launch;
  layout: Layout;
  stage: Stage;
  hasOverlays: boolean;
  /** The folder that it sees as `SHARED`. */
  shared: string;
  rows(): ProcessRow[];
  ports(command: Confined): Port[];
  onRelease(): void;
}

/** One command's mount namespace, and the processes in it. */
export class LinuxCommand implements Confined {
  readonly child: ChildProcess;
  readonly launch: Launch;
  readonly #setting: CommandSetting;
  /** Held open, it keeps the mounts within reach, and their slow teardown off the command's time. */
  #mountsFd: number | undefined;
  #mountsId = "";

  constructor(setting: CommandSetting) {
    const { stage, launch, layout, hasOverlays } = setting;
    this.child = stage.child;
    this.#setting = setting;
    this.launch = launch;
    const given = Object.entries(launch.env).flatMap(([name, value]) => (value === undefined ? [] : { name, value }));
    const exports = given.flatMap(({ name, value }) =>
      LOADS_CODE.test(name) ? `export ${name}=${quote(value)}; ` : [],
    );
    const variables = [
      ...given.flatMap(({ name, value }) => (LOADS_CODE.test(name) ? [] : [[name, value]])),
      ...Object.entries(gatedShell(launch.shell, exports.join("") + launch.script).env),
    ];
    const options = [
      ...["--new-session", "--cap-drop", "ALL"],
      ...(launch.network === "none" ? ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--die-with-parent"] : []),
      ...(hasOverlays ? [] : ["--seccomp", FILTER]),
      ...layout.mounts,
      ...["--chdir", launch.cwd, "--clearenv"],
      ...variables.flatMap(([name, value]) => ["--setenv", name, value]),
    ];
    stage.mount(layout.fstab, options, hasOverlays ? undefined : withoutUnixSockets());
  }

  /** Resolves once the shell is confined and waits. */
  async ready(): Promise<void> {
    await Promise.race([
      once(this.#setting.stage.stream(GATE), "data"),
      failureOf(this.child, "the sandbox did not start"),
    ]);
    const shell = familyOf(this.#setting.rows(), ({ parent }) => parent === this.child.pid).at(-1);
    if (!shell) throw new Error("the sandbox's shell has gone");
    this.#mountsFd = openSync(`/proc/${shell.pid}/ns/mnt`, "r");
    this.#mountsId = shell.mounts;
    const { lateMasks, locks, pins } = this.#setting.layout;
    // A job could have swapped a folder for a link while they were mounted.
    const table = new MountTable(shell.pid);
    const missed =
      locks.find((path) => !table.optionsAt(path)?.includes("ro")) ?? pins.find((dir) => !table.optionsAt(dir));
    if (missed) throw new Error(`${missed} could not be locked`);
    if (lateMasks.length > 0 && !(await this.mounts.hide(lateMasks)))
      throw new Error("a denied file could not be hidden");
  }

  begin(): void {
    this.#setting.stage.stream(GATE).end("\n");
  }

  processes(): SandboxProcess[] {
    return this.among(this.#setting.rows());
  }

  among(rows: ProcessRow[]): ProcessRow[] {
    return familyOf(rows, ({ mounts }) => mounts === this.#mountsId);
  }

  ports(): Port[] {
    return this.#setting.ports(this);
  }

  hasWritten(): boolean {
    return this.#setting.layout.discarded.some((upper) => readdirSync(upper).length > 0);
  }

  changedCopies(): string[] {
    return this.#setting.layout.temp.settle();
  }

  readonly mounts: LiveMounts = {
    // Without its submounts, a folder would show what they hide.
    lock: async (path) => (await this.#run("mount", "--rbind", path, path)) && this.mounts.seal(path),
    unlock: (path) => this.#run("umount", "--lazy", path),
    hide: (paths) =>
      this.cover(
        paths.flatMap((path) => {
          const stats = lstatSync(path, { throwIfNoEntry: false });
          return stats ? [[stats.isDirectory() ? `${SHARED}/empty` : "/dev/null", path] as const] : [];
        }),
      ),
    seal: async (dir) => {
      const remount = (flags: string): Promise<boolean> => this.#run("mount", "-o", `remount,bind,ro,${flags}`, dir);
      // A flag that the machine's own mount has cannot be left out.
      return (await remount("nosuid,nodev")) || remount("nosuid,nodev,noexec");
    },
  };

  /** Mounts each source over its target, both as the command sees them. */
  async cover(pairs: (readonly [source: string, target: string])[]): Promise<boolean> {
    const name = `fstab-${crypto.randomUUID()}`;
    const file = join(this.#setting.shared, name);
    writeFileSync(file, pairs.map(([source, target]) => coverLine(source, target)).join(""));
    return this.#run("mount", "--internal-only", "--all", "--fstab", `${SHARED}/${name}`).finally(() =>
      rmSync(file, { force: true }),
    );
  }

  release(): void {
    const fd = this.#mountsFd;
    this.#mountsFd = undefined;
    this.#setting.stage.close();
    if (fd !== undefined) close(fd, () => {});
    this.#setting.onRelease();
  }

  /** The program is the one that the command sees, so it has to lie where commands write nothing, even privately. */
  async #run(name: "mount" | "umount", ...words: string[]): Promise<boolean> {
    const { namespaces } = this.#setting;
    if (this.#mountsFd === undefined || !existsSync(`/proc/${namespaces.pid}`)) return false;
    const [program, ...args] = [
      ...namespaces.enter("--pid", `--mount=/proc/${process.pid}/fd/${this.#mountsFd}`),
      ...[namespaces.programs[name], "--no-mtab", "--no-canonicalize", ...words],
    ];
    return promisify(execFile)(program, args, { cwd: "/", env: {} }).then(
      () => true,
      () => false,
    );
  }
}
