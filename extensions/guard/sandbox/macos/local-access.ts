import { join } from "node:path";
import { isUnder } from "../../../../lib/fs/path.ts";
import { readLoosely } from "../../../../lib/fs/text-file.ts";
import type { BackendHost, Confined, Launch, Service } from "../backend.ts";
import type { CommandTemp } from "../command-temp.ts";
import { type Listeners, without } from "./listeners.ts";
import type { Loopback } from "./seatbelt.ts";
import { atPort, failedConnections, keptFrom, mayBeDenial, mayBeKeptFrom, nameOf, servicesIn } from "./services.ts";

const MAX_ENV_BYTES = 256 * 1024;
const MAX_REMEMBERED = 50;

export interface Survey {
  machine: Listeners;
  /** What of that belongs to commands in the sandbox. */
  own: Listeners;
}

/** Which of this machine's services one command may reach. */
export class LocalAccess {
  readonly #host: BackendHost<CommandTemp>;
  readonly #launch: Launch;
  readonly #denials: Map<string, Service[]>;
  /** Those that were asked about, by name. */
  readonly #asked = new Set<string>();
  #loopback: Loopback | undefined;

  /** `denials` lasts for the conversation: what each script was kept from. */
  constructor(host: BackendHost<CommandTemp>, launch: Launch, denials: Map<string, Service[]>) {
    this.#host = host;
    this.#launch = launch;
    this.#denials = denials;
  }

  /** Asks about the services that the command is known to want. `endpoints` are its own two ports. */
  async decide(command: Confined, endpoints: number[], survey: () => Promise<Survey>): Promise<Loopback> {
    const { source = this.#launch.script } = this.#launch;
    const granted: Service[] = endpoints.map(atPort);
    this.#loopback = await this.#closing(await survey(), granted);
    const { closedPorts } = this.#loopback;
    const isClosed = (each: Service): boolean =>
      "socket" in each ? this.#isClosed(each.socket) : closedPorts.includes(each.port);
    for (const service of [...this.#namedIn(source), ...(this.#denials.get(source) ?? []).filter(isClosed)]) {
      if (this.#asked.has(nameOf(service))) continue;
      this.#asked.add(nameOf(service));
      if (await this.#host.mayReach(service, command)) granted.push(service);
    }
    // More may have opened while the person thought about it.
    if (this.#asked.size > 0) this.#loopback = await this.#closing(await survey(), granted);
    return this.#loopback;
  }

  /** What the output shows that the command was kept from. The same script then asks about that. */
  refusalsIn(output: string): string[] {
    const { source = this.#launch.script } = this.#launch;
    const isDenial = mayBeDenial(output);
    const failed = this.#namedIn(failedConnections(output));
    const named = failed.length === 0 && isDenial ? this.#namedIn(`${output}\n${this.#settings()}`) : failed;
    const unasked = named.filter((service) => !this.#asked.has(nameOf(service)));
    if (unasked.length === 0) {
      const ports = this.#loopback?.closedPorts ?? [];
      return isDenial && named.length + this.#asked.size === 0 && ports.length > 0 ? [mayBeKeptFrom(ports)] : [];
    }
    this.#denials.set(source, [...(this.#denials.get(source) ?? []), ...unasked]);
    for (const oldest of [...this.#denials.keys()].slice(0, -MAX_REMEMBERED)) this.#denials.delete(oldest);
    return [keptFrom(unasked)];
  }

  async #closing({ machine, own }: Survey, granted: Service[]): Promise<Loopback> {
    const theirs = without(machine, own);
    const services = [...theirs.ports.map(atPort), ...theirs.sockets.map((socket) => ({ socket }))];
    const open = [...granted, ...(await this.#host.allowedAmong(services))];
    const openSockets = [...own.sockets, ...open.flatMap((each) => ("socket" in each ? each.socket : []))];
    return {
      closedPorts: theirs.ports.filter((port) => !open.some((each) => "port" in each && each.port === port)),
      closedUdpPorts: theirs.udpPorts,
      reservedPorts: await this.#host.pagePorts(),
      closedSockets: theirs.sockets.filter((path) => !openSockets.includes(path)),
      openSockets,
    };
  }

  #namedIn(text: string): Service[] {
    return this.#loopback ? servicesIn(text, this.#loopback.closedPorts, (path) => this.#isClosed(path)) : [];
  }

  #isClosed(socket: string): boolean {
    const { openSockets = [], closedSockets = [] } = this.#loopback ?? {};
    const isInOwnPlace =
      this.#launch.profile.writable.some((dir) => isUnder(dir, socket)) || this.#host.temp.isPrivate(socket);
    return !openSockets.includes(socket) && (closedSockets.includes(socket) || !isInOwnPlace);
  }

  /** Where a project names its database. */
  #settings(): string {
    const { cwd, env } = this.#launch;
    const files = [".env", ".env.local"].map((name) => join(cwd, name));
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    return [...files.map(textOf), ...variables].join("\n");
  }
}

/** Empty for one that is missing, or is a folder, as Python's `.env` often is. */
function textOf(path: string): string {
  try {
    return readLoosely(path, MAX_ENV_BYTES);
  } catch {
    return "";
  }
}
