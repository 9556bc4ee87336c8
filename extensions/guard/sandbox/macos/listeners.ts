import { leadsTo } from "../../../../lib/fs/path.ts";
import { outputOf, type Programs } from "./programs.ts";

const LSOF = ["-n", "-P", "-w", "-F", "pftdPnT"];

export interface Listeners {
  /** One entry for each socket, so a port may come twice. */
  ports: number[];
  udpPorts: number[];
  sockets: string[];
}

/** What lsof shows of some processes. */
export interface OpenSockets extends Listeners {
  /** Each as "<local port> <remote port>". */
  connections: string[];
}

/** Only the first columns of `netstat -an` are read, since the others change with each release. */
export function parseNetstat(listing: string): Listeners {
  const all = (pattern: RegExp): string[] => [...listing.matchAll(pattern)].map(([, value = ""]) => value);
  return {
    ports: all(/^tcp\d* +\d+ +\d+ +\S+\.(\d+) +\S+ +LISTEN\b/gm).map(Number),
    udpPorts: all(/^udp\d* +\d+ +\d+ +\S+\.(\d+) +\*\.\*/gm).map(Number),
    sockets: realPaths(all(/^ *[\da-f]+ +(?:stream|dgram)(?: +[\da-f]+)+ +(\/.*)$/gm)),
  };
}

export function parseLsof(listing: string): OpenSockets {
  const files = listing.split(/^(?=[pf])/m).map((file) => {
    const field = (name: string): string => new RegExp(`^${name}(.*)$`, "m").exec(file)?.[1] ?? "";
    const name = field("n");
    const ports = name.split("->").map((address) => Number(/:(\d+)$/.exec(address)?.[1]));
    return { name, ports, type: field("t"), device: field("d"), protocol: field("P"), state: field("TST=") };
  });
  // Processes that share a socket each list it.
  const distinct = [...new Map(files.map((file) => [`${file.device} ${file.name}`, file])).values()];
  const bound = distinct.filter(({ ports }) => ports.length === 1 && ports.every(Number.isInteger));
  return {
    ports: bound.filter(({ state }) => state === "LISTEN").flatMap(({ ports }) => ports),
    udpPorts: bound.filter(({ protocol }) => protocol === "UDP").flatMap(({ ports }) => ports),
    sockets: files.filter(({ type, name }) => type === "unix" && name.startsWith("/")).map(({ name }) => name),
    connections: files
      .filter(({ protocol, ports }) => protocol === "TCP" && ports.length === 2)
      .map(({ ports }) => ports.join(" ")),
  };
}

export async function socketsOf({ lsof }: Programs, pids: number[]): Promise<OpenSockets> {
  const open = parseLsof(pids.length > 0 ? await outputOf(lsof, [...LSOF, "-p", pids.join(",")]) : "");
  // A job could put a link to one of the person's sockets where its own was. Only the system's two links are followed.
  const isItself = (path: string): boolean => leadsTo(path)[0] === path;
  const named = open.sockets.flatMap((path) => (/^\/(?:tmp|var)\//.test(path) ? [path, `/private${path}`] : path));
  return { ...open, sockets: named.filter(isItself) };
}

/**
 * All that listens on this machine. Netstat is quick and sees every account. `known` is a port that is open: a listing
 * without it cannot be believed, and would leave every service open to the command.
 */
export async function machineListeners({ netstat, lsof }: Programs, known: number): Promise<Listeners> {
  const quick = parseNetstat(await outputOf(netstat, ["-an"]));
  if (quick.ports.includes(known)) return quick;
  const slow = parseLsof(await outputOf(lsof, [...LSOF, "-i", "-U"]));
  if (slow.ports.includes(known)) return { ...slow, sockets: realPaths(slow.sockets) };
  throw new Error("neither netstat nor lsof lists this machine's ports");
}

/** A port on which both listen, at different addresses, stays in. */
export function without(all: Listeners, own: Listeners): Listeners {
  const rest = (ports: number[], taken: number[]): number[] => {
    const times = (list: number[], port: number): number => list.filter((each) => each === port).length;
    return [...new Set(ports)].filter((port) => times(ports, port) > times(taken, port));
  };
  return {
    ports: rest(all.ports, own.ports),
    udpPorts: rest(all.udpPorts, own.udpPorts),
    sockets: all.sockets.filter((path) => !own.sockets.includes(path)),
  };
}

function realPaths(paths: string[]): string[] {
  return [...new Set([...new Set(paths)].flatMap(leadsTo))];
}
