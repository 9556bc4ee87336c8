import { closeSync, existsSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isDiskFull } from "../../../../lib/fs/disk.ts";
import { realLocation } from "../../../../lib/fs/path.ts";
import { signal } from "../../../../lib/runtime/process.ts";
import type { Backend, BackendHost, Confined, Launch, Standalone } from "../backend.ts";
import { cacheVariables, layersFolder, linksIntoCaches } from "../caches.ts";
import { removeTrees } from "../remove.ts";
import { proxyVariables, withJavaOptions } from "../script.ts";
import { LinuxCommand } from "./command.ts";
import { HomeLayer } from "./home-layer.ts";
import { hasLateMasks, layOut, SHARED } from "./layout.ts";
import { findPrograms, Namespaces } from "./namespaces.ts";
import { BROKER, PROXY } from "./own-addresses.ts";
import { Ports } from "./ports.ts";
import { familyOf, ProcessTable } from "./processes.ts";
import { withoutUnixSockets } from "./seccomp.ts";
import { type HostSocket, Sockets } from "./sockets.ts";
import { Stage } from "./stage.ts";
import { standaloneWords } from "./standalone.ts";

/** What this machine's kernel and disks allow, best first. Each is narrower than the one before, and none is weaker. */
const FORMS = ["private home", "overlays", "no overlays"] as const;
type Form = (typeof FORMS)[number];

const LIMITS: Record<Form, string[]> = {
  "private home": [],
  overlays: ["The home folder is read-only, since its disk takes no overlay."],
  "no overlays": ["Overlays do not work here, so the home folder is read-only and no Unix socket can be opened."],
};
const REMOVED_AT_ONCE = 40;

/** Bubblewrap for each command, inside namespaces that last for the conversation. */
export class LinuxBackend implements Backend {
  readonly #host: BackendHost;
  readonly #namespaces: Namespaces;
  /** In memory, so that it works on a full disk and takes whiteouts on any. */
  readonly #store: string;
  readonly #home: HomeLayer;
  readonly #table: ProcessTable;
  readonly #ports: Ports;
  readonly #sockets: Sockets;
  /** With the machine's sockets that have been covered for each. */
  readonly #running = new Map<LinuxCommand, Set<string>>();
  #spent: string[] = HomeLayer.abandoned();
  #nextStage: Stage | undefined;
  #form: Form = "private home";

  /** `path` is where to look for programs. */
  static async start(host: BackendHost, path: string): Promise<LinuxBackend> {
    const namespaces = new Namespaces(findPrograms(path));
    let backend: LinuxBackend | undefined;
    try {
      await namespaces.start();
      backend = new LinuxBackend(host, namespaces);
      const whiteout = join(backend.#store, "whiteout");
      await namespaces.finish(whiteout);
      if (!existsSync(whiteout)) backend.#form = "no overlays";
      return backend;
    } catch (error) {
      await (backend ?? namespaces).close();
      throw error;
    }
  }

  private constructor(host: BackendHost, namespaces: Namespaces) {
    this.#host = host;
    this.#namespaces = namespaces;
    this.#store = realpathSync(mkdtempSync("/dev/shm/belay-run-"));
    for (const name of ["shared/empty", "shared/sockets", "shm"])
      mkdirSync(join(this.#store, name), { recursive: true });
    this.#home = new HomeLayer(realLocation(homedir()), host.project);
    this.#table = new ProcessTable(namespaces.pid);
    const online = (): LinuxCommand[] => [...this.#running.keys()].filter(({ launch }) => launch.network !== "none");
    this.#ports = new Ports(namespaces, this.#store, host, online);
    this.#sockets = new Sockets(join(this.#store, "shared", "sockets"), (socket) =>
      host.mayReach({ socket }, undefined),
    );
    if (this.#home.home === "/" || !existsSync(this.#home.home)) this.#form = "overlays";
  }

  get isRunning(): boolean {
    return (
      this.#namespaces.isRunning &&
      existsSync(`/proc/${this.#namespaces.pid}/ns/pid`) &&
      existsSync(join(this.#store, "shared/empty"))
    );
  }

  get socketDir(): string {
    return this.#store;
  }

  get canDiscardWrites(): boolean {
    return this.#form !== "no overlays";
  }

  get limits(): string[] {
    return LIMITS[this.#form];
  }

  get leftovers(): Backend["leftovers"] {
    return { folders: [this.#store, this.#home.scratch], pid: this.#namespaces.pid };
  }

  /** A file can vanish while the mounts are made, so each form has two tries. One that then fails is not tried again. */
  async start(launch: Launch): Promise<Confined> {
    const isFull = this.#form === "private home" && isDiskFull(layersFolder());
    const forms = launch.discardsWrites
      ? [isFull ? "overlays" : this.#form]
      : FORMS.slice(FORMS.indexOf(this.#form) + (isFull ? 1 : 0));
    let failure: unknown;
    for (const form of forms.flatMap((each) => [each, each])) {
      try {
        const command = await this.#start(launch, form);
        if (!isFull) this.#form = form;
        return command;
      } catch (error) {
        failure ??= error;
      }
    }
    throw failure;
  }

  wrap(standalone: Standalone): string[] {
    const filter = join(this.#store, "filter");
    if (standalone.network === "none" && !existsSync(filter)) writeFileSync(filter, withoutUnixSockets());
    return standaloneWords(standalone, this.#namespaces.programs, { store: this.#store, temp: this.#host.temp });
  }

  async sync(): Promise<void> {
    this.#endStrays();
    const covering = [...this.#running].map(([command, covered]) => {
      const fresh = this.#socketsFor(command.launch).filter(({ path, inode }) => !covered.has(`${inode} ${path}`));
      for (const { path, inode } of fresh) covered.add(`${inode} ${path}`);
      const isOnline = command.launch.network !== "none";
      const sourceOf = ({ standIn }: HostSocket): string =>
        standIn && isOnline ? `${SHARED}/sockets/${standIn}` : "/dev/null";
      return fresh.length > 0 && command.cover(fresh.map((socket) => [sourceOf(socket), socket.path]));
    });
    await Promise.all([...covering, this.#ports.sync(false)]);
  }

  async killAll(): Promise<void> {
    await this.#namespaces.killAll();
  }

  privateCopy(path: string): string | undefined {
    return this.#home.copyOf(path);
  }

  discardInHome(unwanted: string[]): string[] {
    return this.#home.discard(unwanted);
  }

  async close(): Promise<void> {
    this.#ports.close();
    this.#sockets.close();
    this.#nextStage?.close();
    await this.#namespaces.close();
    for (const command of this.#running.keys()) command.release();
    await removeTrees([...this.#spent, ...this.leftovers.folders]);
  }

  async #start(given: Launch, form: Form): Promise<LinuxCommand> {
    const [namespaces, store, home] = [this.#namespaces, this.#store, this.#home];
    const { temp, ownDir } = this.#host;
    const isOnline = given.network !== "none";
    const standing = isOnline ? this.#ports.ready().then(() => this.#ports.sync(true)) : undefined;
    standing?.catch(() => {});
    const launch = await this.#completed(given, form);
    // Until its masks are on, a job could look through its processes at what they hide.
    const stage = await this.#takeStage(launch.shell, launch.isPrivileged || hasLateMasks(launch));
    const links = stage.folder;
    const layers = form === "private home" ? join(home.scratch, stage.name) : links;
    try {
      stage.enter();
      const hasOverlays = form !== "no overlays";
      const hasPrivateHome = form === "private home" && (isOnline || launch.discardsWrites === true);
      const sockets = this.#socketsFor(launch);
      const layout = layOut({ launch, hasOverlays, hasPrivateHome, home, temp, sockets, store, ownDir, links, layers });
      const command: LinuxCommand = new LinuxCommand({
        namespaces,
        stage,
        launch,
        layout,
        hasOverlays,
        shared: join(store, "shared"),
        rows: () => this.#table.read(),
        ports: (each) => this.#ports.of(each),
        onRelease: () => {
          if (!this.#running.delete(command)) return;
          this.#spend(links, layers, launch.discardsWrites === true);
          if (isOnline && this.#ports.isForwarding) this.#ports.sync(true).catch(() => {});
        },
      });
      // While the mounts are made, Pi has nothing else to do.
      if (isOnline) this.#nextStage ??= new Stage(namespaces, store, launch.shell, namespaces.sharedUsers);
      await Promise.all([command.ready(), standing]).catch((error) => {
        command.release();
        throw error;
      });
      this.#running.set(command, new Set(sockets.map(({ path, inode }) => `${inode} ${path}`)));
      return command;
    } catch (error) {
      stage.close();
      this.#spend(links, layers, true);
      throw error;
    }
  }

  async #takeStage(shell: string, isApart: boolean): Promise<Stage> {
    const next = this.#nextStage;
    if (!isApart && next?.shell === shell && next.isWaiting) {
      this.#nextStage = undefined;
      return next;
    }
    if (next?.isWaiting === false) this.#nextStage = undefined;
    const users = isApart ? await this.#namespaces.newUsers() : this.#namespaces.sharedUsers;
    try {
      return new Stage(this.#namespaces, this.#store, shell, users);
    } finally {
      if (isApart) closeSync(users);
    }
  }

  /** With the variables that lead a command to what it has in place of the person's. */
  async #completed(launch: Launch, form: Form): Promise<Launch> {
    const variable = launch.profile.writable.includes("/tmp") ? "/tmp" : this.#host.temp.variable;
    const hasPrivateHome = form === "private home";
    const own: NodeJS.ProcessEnv = {
      ...launch.env,
      ...cacheVariables(launch.env, hasPrivateHome),
      TMPDIR: variable,
      TMUX_TMPDIR: variable,
      XDG_RUNTIME_DIR: launch.env.XDG_RUNTIME_DIR && variable,
      TMUX: undefined,
      SSH_AUTH_SOCK: undefined,
      DBUS_SESSION_BUS_ADDRESS: undefined,
    };
    const script = hasPrivateHome ? launch.script : linksIntoCaches() + launch.script;
    if (launch.network === "none") return { ...launch, script, env: own };
    await this.#ports.ready();
    this.#host.brokerAt(BROKER);
    return { ...launch, script, env: withJavaOptions({ ...own, ...proxyVariables(PROXY) }, PROXY) };
  }

  #socketsFor({ cwd, profile }: Launch): HostSocket[] {
    return this.#form === "no overlays" ? [] : this.#sockets.list([cwd, ...profile.writable]);
  }

  /** A process that has left both its parent and its mount namespace could not be watched or stopped. */
  #endStrays(): void {
    const rows = this.#table.read();
    const owned = new Set([...this.#running.keys()].flatMap((command) => command.among(rows)));
    for (const row of familyOf(rows, ({ parent }) => parent === this.#namespaces.pid)) {
      if (!owned.has(row)) signal(row.pid, "SIGKILL");
    }
  }

  #spend(links: string, layers: string, isLarge: boolean): void {
    this.#spent.push(links, layers);
    if (!isLarge && this.#spent.length < REMOVED_AT_ONCE) return;
    void removeTrees(this.#spent);
    this.#spent = [];
  }
}
