// Seatbelt cannot ask when a connection is made. So a service is asked about before the command starts, if the script
// names it or the same script was kept from it before.
import { statSync } from "node:fs";
import { leadsTo } from "../../../../lib/fs/path.ts";
import { sanitizeLine } from "../../../../lib/text/format.ts";
import type { Service } from "../backend.ts";

const MAX_PATHS = 200;
const MAX_LISTED = 12;
/** A number where a port would stand: after a colon, `-p`, the word "port" or a local host's name. */
const PORT = /(?::|\s-[pP] ?|port\W{0,3}|(?:localhost|127\.0\.0\.1|::1)['"]?[\s,/]+)(\d{2,5})(?![\w:]|\.\d)/gi;
const FAILED_CONNECTION =
  /(?:failed|unable|could ?n[o']t|can ?n?[o']t) (?:to )?connect|connect.*(?:EPERM|not permitted|denied)/i;
const NOT_PERMITTED = /EPERM|not permitted/i;

export function atPort(port: number): Service {
  return { host: "127.0.0.1", port };
}

export function nameOf(service: Service): string {
  return "socket" in service ? service.socket : `port ${service.port}`;
}

/** The services that `text` names: those of `ports`, and any socket that `isClosed`. */
export function servicesIn(text: string, ports: number[], isClosed: (socket: string) => boolean): Service[] {
  const numbers = new Set([...text.matchAll(PORT)].map(([, port]) => Number(port)));
  if (/http:\/\/(?:localhost|127\.0\.0\.1)(?![\w.:])/.test(text)) numbers.add(80);
  if (/https:\/\/(?:localhost|127\.0\.0\.1)(?![\w.:])/.test(text)) numbers.add(443);
  const paths = [...new Set(text.match(/(?<![\w.])\/[\w./@+-]*\w/g))].slice(0, MAX_PATHS);
  const sockets = new Set(paths.flatMap(leadsTo).filter((path) => isSocket(path) && isClosed(path)));
  return [...ports.filter((port) => numbers.has(port)).map(atPort), ...[...sockets].map((socket) => ({ socket }))];
}

/** The lines in which a program says that it could not connect. */
export function failedConnections(output: string): string {
  return output
    .split("\n")
    .filter((line) => FAILED_CONNECTION.test(line))
    .join("\n");
}

/** For a program that does not say where it tried to connect, as Python does not. */
export function mayBeDenial(output: string): boolean {
  return NOT_PERMITTED.test(output) && /\bconnect/i.test(output);
}

export function keptFrom(services: Service[]): string {
  const names = sanitizeLine(services.map(nameOf).join(", "), 400);
  return `It was kept from ${names} of this machine, where a service is listening. Send the same command again, and the user is asked.`;
}

export function mayBeKeptFrom(ports: number[]): string {
  const some = ports.toSorted((one, other) => one - other).slice(0, MAX_LISTED);
  return `A connection was not permitted. This machine's services (ports ${some.join(", ")}) need the user's yes, and other hosts $HTTPS_PROXY. To ask, name the port or the socket's path in the command, as in "# localhost:${some[0]}".`;
}

function isSocket(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isSocket() === true;
  } catch {
    return false;
  }
}
