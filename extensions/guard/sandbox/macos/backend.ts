import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { leadsTo } from "../../../../lib/fs/path.ts";
import { compileCaches } from "../../../../lib/pi/installation.ts";
import { sanitizeLine } from "../../../../lib/text/format.ts";
import type { Backend, BackendHost, Confined, Launch, Service, Standalone } from "../backend.ts";
import { cacheVariables, linksIntoCaches, ownCache } from "../caches.ts";
import { removeTrees } from "../remove.ts";
import { proxyVariables, withJavaOptions } from "../script.ts";
import { MacCommand } from "./command.ts";
import { Endpoints } from "./endpoints.ts";
import { machineListeners, socketsOf } from "./listeners.ts";
import { LocalAccess, type Survey } from "./local-access.ts";
import { ProcessTable } from "./processes.ts";
import { outputOf, PROGRAMS, type Programs } from "./programs.ts";
import { type Confinement, seatbeltProfile } from "./seatbelt.ts";
import { RESERVED_NAMES, RUN_PREFIX, type SharedTemp, type TempAccess } from "./shared-temp.ts";
import { checkedInstead } from "./unlocked.ts";

const LIMITS = [
  "On macOS the home folder is read-only, and so is what the machine has in /tmp.",
  "A command cannot run ps or signal an earlier command's job: the user ends one with /jobs stop.",
  "A local service is asked about before the command starts, if the command names its port or socket.",
];
const MAX_NEW_PROCESSES = 1024;
const PORTS_REREAD_MS = 1000;
const MAX_KILL_PASSES = 50;

/** Seatbelt for each command, with a profile that names what is so when the command starts. */
export class MacBackend implements Backend {
  readonly canDiscardWrites = false;
  readonly limits = LIMITS;
  /** Holds the profiles too. */
  readonly socketDir: string;
  readonly checkedInstead = checkedInstead;
  readonly #host: BackendHost<SharedTemp>;
  readonly #programs: Programs;
  readonly #table: ProcessTable;
  readonly #running = new Set<MacCommand>();
  readonly #denials = new Map<string, Service[]>();
  #accountLimit = Number.POSITIVE_INFINITY;
  #portsReadAt = 0;

  static async start(host: BackendHost<SharedTemp>, programs = PROGRAMS): Promise<MacBackend> {
    const backend = new MacBackend(host, programs);
    try {
      const [limit] = await Promise.all([
        outputOf("/bin/bash", ["-c", "ulimit -Su"]),
        backend.#table.refresh(),
        backend.#tryProfile(),
      ]);
      if (backend.#table.count === 0) throw new Error("ps does not list this machine's processes");
      backend.#accountLimit = Number(limit) || Number.POSITIVE_INFINITY;
      // Each command has a port of its own, in BELAY_BROKER_PORT.
      host.brokerAt({ host: "127.0.0.1", port: 0 });
      return backend;
    } catch (error) {
      await backend.close();
      throw error;
    }
  }

  private constructor(host: BackendHost<SharedTemp>, programs: Programs) {
    this.#host = host;
    this.#programs = programs;
    this.#table = new ProcessTable(programs.ps);
    this.socketDir = realpathSync(mkdtempSync(join(dirname(host.temp.folder.ensure()), RUN_PREFIX)));
  }

  get isRunning(): boolean {
    return existsSync(this.socketDir);
  }

  get leftovers(): Backend["leftovers"] {
    return { folders: [this.socketDir], groups: this.#table.groups };
  }

  async start(launch: Launch): Promise<Confined> {
    if (launch.discardsWrites) throw new Error("Seatbelt cannot discard writes");
    const host = this.#host;
    const file = join(this.socketDir, `${crypto.randomUUID()}.sb`);
    const access = new LocalAccess(host, launch, this.#denials);
    const endpoints = new Endpoints({
      proxy: (socket) => host.proxy(socket, command),
      broker: (socket) => host.broker(socket, command),
      connections: async () => (await socketsOf(this.#programs, await this.#pidsOf([command]))).connections,
    });
    const ports = launch.network === "none" ? undefined : await endpoints.open();
    let temp: TempAccess | undefined;
    let command: MacCommand;
    try {
      command = new MacCommand({
        launch: this.#completed(launch, ports),
        confining: [this.#programs.sandboxExec, "-f", file],
        table: this.#table,
        prepare: async () => {
          const network = ports
            ? await access.decide(command, [ports.proxy, ports.broker], () => this.#survey(ports.proxy, command))
            : "none";
          if (command.hasExited) return;
          temp = host.temp.access();
          writeFileSync(file, this.#profile({ profile: launch.profile, temp, network }));
        },
        refusalsIn: (output) => access.refusalsIn(output),
        onExit: () => {
          this.#portsReadAt = 0;
          rmSync(file, { force: true });
          if (temp) host.temp.settle(temp);
        },
        onRelease: () => {
          this.#running.delete(command);
          endpoints.close();
        },
      });
      await once(command.child, "spawn");
    } catch (error) {
      endpoints.close();
      throw error;
    }
    this.#running.add(command);
    return command;
  }

  wrap({ profile, network, privateTemp }: Standalone): string[] {
    const { temp } = this.#host;
    const access = privateTemp && temp.access();
    // The pack's git is given the commands' $TMPDIR, and nothing else in /tmp.
    const own = profile.writable.find((dir) => leadsTo(temp.variable).includes(dir));
    const text = this.#profile({
      profile,
      network,
      temp: access ?? (own ? { own, shared: [], machines: [] } : undefined),
    });
    const file = join(this.socketDir, `${createHash("sha256").update(text).digest("hex")}.sb`);
    if (!existsSync(file)) writeFileSync(file, text);
    return [this.#programs.sandboxExec, "-f", file];
  }

  async sync(): Promise<void> {
    await this.#table.refresh();
    if (Date.now() - this.#portsReadAt < PORTS_REREAD_MS) return;
    this.#portsReadAt = Date.now();
    const jobs = [...this.#running].filter(({ hasExited, launch }) => hasExited && launch.network !== "none");
    for (const job of jobs) {
      const pids = job.processes().map(({ pid }) => pid);
      const ports = [...new Set((await socketsOf(this.#programs, pids)).ports)];
      // The port is open to the browser whatever the answer. This keeps the pack's pages off it from now on.
      for (const port of ports) if (!job.listening.includes(port)) await this.#host.claimPort(port);
      job.listening = ports;
    }
  }

  async killAll(): Promise<void> {
    for (let pass = 0; pass < MAX_KILL_PASSES; pass++) {
      const living = [...this.#running].filter((command) => command.processes().length > 0);
      if (living.length === 0) return;
      await this.#table.refresh(0);
      for (const command of living) command.kill();
      await sleep(10);
      this.#table.invalidate();
    }
  }

  privateCopy(): undefined {
    return undefined;
  }

  discardInHome(): string[] {
    return [];
  }

  async close(): Promise<void> {
    await this.killAll();
    for (const command of this.#running) command.release();
    await removeTrees([this.socketDir]);
  }

  #profile(confinement: Omit<Confinement, "reserved">): string {
    const { ownDir, temp } = this.#host;
    const folders = new Set([...temp.shared.map(([dir]) => dir), dirname(this.socketDir), ...leadsTo(tmpdir())]);
    const reserved: Confinement["reserved"] = {
      paths: [ownDir, this.socketDir, ...Object.values(compileCaches())],
      names: [...folders].map((dir) => [dir, RESERVED_NAMES]),
    };
    return seatbeltProfile({ ...confinement, reserved });
  }

  /** With every kind of rule, so that a macOS which rejects one says so at the start, and in its own words. */
  async #tryProfile(): Promise<void> {
    const { temp, ownDir } = this.#host;
    const path = join(ownDir, "trial");
    const file = join(this.socketDir, "trial.sb");
    const text = this.#profile({
      profile: { writable: [], locked: [path], pinned: [], hidden: [path], shown: [] },
      temp: { ...temp.access(), machines: [path] },
      network: {
        closedPorts: [1],
        closedUdpPorts: [1],
        reservedPorts: [1],
        closedSockets: [path],
        openSockets: [path],
      },
    });
    writeFileSync(file, text);
    await promisify(execFile)(this.#programs.sandboxExec, ["-f", file, "/bin/sh", "-c", ":"], { cwd: "/" }).catch(
      (error) => {
        throw new Error(sanitizeLine(error.stderr || error.message, 200));
      },
    );
  }

  async #survey(known: number, starting: MacCommand): Promise<Survey> {
    const others = [...this.#running].filter((each) => each !== starting && each.launch.network !== "none");
    const machine = await machineListeners(this.#programs, known);
    return { machine, own: await socketsOf(this.#programs, await this.#pidsOf(others)) };
  }

  async #pidsOf(commands: MacCommand[]): Promise<number[]> {
    if (commands.length > 0) await this.#table.refresh(0);
    return commands.flatMap((command) => command.processes().map(({ pid }) => pid));
  }

  /** With the variables that lead a command to what it has in place of the person's. */
  #completed(launch: Launch, ports: { proxy: number; broker: number } | undefined): Launch {
    const { variable } = this.#host.temp;
    // Java ignores $TMPDIR here, and reaches 127.0.0.1 by an IPv6 address that Seatbelt does not take for localhost.
    const java = `-Djava.io.tmpdir=${variable} -Djava.net.preferIPv4Stack=true`;
    const own: NodeJS.ProcessEnv = {
      ...launch.env,
      ...cacheVariables(launch.env, false),
      // The person's own copies of these two tell compilers outside the sandbox what to run.
      CLANG_MODULE_CACHE_PATH: join(ownCache(), "clang"),
      xcrun_db: join(variable, "xcrun_db"),
      JAVA_TOOL_OPTIONS: `${launch.env.JAVA_TOOL_OPTIONS ?? ""} ${java}`.trim(),
      TMPDIR: variable,
      TMUX_TMPDIR: variable,
      TMUX: undefined,
      SSH_AUTH_SOCK: undefined,
      BELAY_BROKER_PORT: ports && String(ports.broker),
    };
    const proxy = ports && { host: "127.0.0.1", port: ports.proxy };
    const limit = processLimit(this.#table.count, this.#accountLimit);
    return {
      ...launch,
      script: `ulimit -u ${limit} 2>/dev/null; ${linksIntoCaches()}${launch.script}`,
      env: proxy ? withJavaOptions({ ...own, ...proxyVariables(proxy) }, proxy) : own,
    };
  }
}

/** The kernel counts all of the account's processes against a command's limit. Half of what is free stays the person's. */
export function processLimit(running: number, accountLimit: number): number {
  return running + Math.min(MAX_NEW_PROCESSES, Math.floor((accountLimit - running) / 2));
}
