// Seatbelt applies the last rule that matches, but a rule on one operation beats a later one on a wildcard. So files are
// ruled by the wildcards alone, and the few rules on one operation come last.
import { basename, dirname, join } from "node:path";
import { hasEntry } from "../../../../lib/fs/letter-case.ts";
import { isUnder, leadsTo } from "../../../../lib/fs/path.ts";
import { ancestorsOf, type Profile } from "../profile.ts";
import { deniedTrees, entries, filter, inAnyCase, namesIn, rule, trees } from "./sbpl.ts";
import type { TempAccess } from "./shared-temp.ts";
import { allowServices, KEYCHAIN_SERVICES, NETWORK_SERVICES, systemRules, TRUST_SERVICES } from "./system-rules.ts";

const KEYCHAINS = "/Library/Keychains";

/** All of localhost is open but for what is listed, since a command's own servers may choose any port. */
export interface Loopback {
  closedPorts: number[];
  closedUdpPorts: number[];
  /** Ports that it may not listen on. */
  reservedPorts: number[];
  closedSockets: string[];
  /** Those that it may reach, wherever they are. */
  openSockets: string[];
}

export interface Confinement {
  profile: Profile;
  /** Absent if it writes no temp folder. */
  temp?: TempAccess;
  /** Unwritable whatever `profile` says: paths, and patterns for the names in a folder. */
  reserved: { paths: string[]; names: [dir: string, pattern: string][] };
  network: "none" | "host" | Loopback;
}

type Layer = [action: "allow" | "deny", filters: string[]];

export function seatbeltProfile(confinement: Confinement): string {
  const { profile, temp, network } = confinement;
  const closedSockets = typeof network === "object" ? network.closedSockets : [];
  const hidden = spellings(profile.hidden);
  const locked = spellings(profile.locked);
  const shown = profile.shown.flatMap(whereNamed);
  const writable = writableLayers(confinement);
  const roots = [...profile.writable, ...(temp ? [temp.own] : [])];
  const mayBeWritten = (path: string): boolean =>
    [...roots, ...(temp?.shared.map(([dir]) => dir) ?? [])].some((dir) => isUnder(dir, path));
  // A rule holds by name, so nothing above its path may be moved away, or put there with other contents.
  const above = [...locked, ...hidden, ...closedSockets, ...confinement.reserved.paths, ...roots].flatMap(ancestorsOf);
  const fixed = [...new Set([...above, ...roots, ...profile.pinned])].filter(mayBeWritten);
  const missing = [...new Set(locked.flatMap(ancestorsOf))].filter((dir) => mayBeWritten(dir) && !hasEntry(dir));
  // Where the disk ignores case, a file made as ".PI" would be read as ".pi".
  const unmade = [...locked.filter((path) => !hasEntry(path)), ...missing];
  const hiddenTrees = deniedTrees(hidden);
  const rules = [
    ...systemRules(),
    ...rule("deny", "file-read*", hiddenTrees),
    ...rule("allow", "file-read*", trees(shown)),
    ...rule(
      "deny",
      "file-read*",
      deniedTrees(hidden.filter((path) => shown.some((dir) => dir !== path && isUnder(dir, path)))),
    ),
    ...writable.flatMap(([action, filters]) => rule(action, "file-write*", filters)),
    // Bash 3.2 keeps a here-document there, whatever $TMPDIR says.
    ...rule("allow", "file-write*", temp ? namesIn("/private/var/tmp", "sh-thd[^/]*") : []),
    ...rule("deny", "file-write*", [
      ...deniedTrees([...locked, ...missing, ...closedSockets]),
      ...unmade.flatMap((path) => namesIn(dirname(path), inAnyCase(basename(path)))),
      ...hiddenTrees,
    ]),
    ...networkRules(confinement, [...writable, ["deny", hiddenTrees]]),
    // Or else `ls -l` fails on a hidden file, git takes it for deleted, and no path to a shown one resolves.
    "(allow file-read-metadata)",
    ...rule("deny", "file-write-unlink", entries(fixed)),
  ];
  return `${rules.join("\n")}\n`;
}

/** Where it may make files, and so sockets of its own. Later layers win. */
function writableLayers({ profile, temp, reserved }: Confinement): Layer[] {
  return [
    ["allow", temp?.shared.flatMap(([dir, names]) => (names ? namesIn(dir, names) : trees([dir]))) ?? []],
    ["deny", deniedTrees(temp?.machines ?? [])],
    ["allow", trees(profile.writable.flatMap(withoutFirmlink))],
    ["deny", [...deniedTrees(spellings(reserved.paths)), ...reserved.names.flatMap((each) => namesIn(...each))]],
    ["allow", trees(temp ? [temp.own] : [])],
  ];
}

function networkRules({ profile, network }: Confinement, places: Layer[]): string[] {
  if (network === "none") return [];
  if (network === "host") {
    const keychain = profile.hidden.includes(KEYCHAINS) ? [] : KEYCHAIN_SERVICES;
    return ["(allow network* system-socket)", ...allowServices([...TRUST_SERVICES, ...NETWORK_SERVICES, ...keychain])];
  }
  const at = (end: string, host: string, ports: number[]): string[] =>
    ports.map((port) => filter(end, `${host}:${port}`));
  const sockets = (action: Layer[0], operation: string, end: string, filters: string[]): string[] =>
    rule(
      action,
      operation,
      filters.map((each) => `(${end} unix-socket ${each.replace(/^\((regex|literal) /, "(path-$1 ")})`),
    );
  return [
    ...allowServices(TRUST_SERVICES),
    // "localhost" would not match a socket that serves both IPv4 and IPv6.
    '(allow network-bind network-inbound (local ip "*:*"))',
    ...rule("deny", "network-bind", at("local ip", "*", network.reservedPorts)),
    '(allow network-outbound (remote ip "localhost:*"))',
    ...rule("deny", "network-outbound", [
      ...at("remote ip", "localhost", network.closedPorts),
      ...at("remote udp", "localhost", network.closedUdpPorts),
    ]),
    "(allow system-socket (socket-domain AF_UNIX))",
    // Rules that applied to other files too would make macOS refuse hard links into these folders.
    "(with-filter (vnode-type SOCKET)",
    ...places.flatMap(([action, filters]) => [
      ...sockets(action, "network-bind network-inbound", "local", filters),
      ...sockets(action, "network-outbound", "remote", filters),
    ]),
    ...sockets("deny", "network-outbound", "remote", deniedTrees(network.closedSockets)),
    ...sockets("allow", "network-outbound", "remote", entries(network.openSockets)),
    ")",
  ];
}

/** Seatbelt sees real paths: where a link is, and where it leads. A history linked to /dev/null must not hide that. */
function spellings(paths: string[]): string[] {
  const real = paths
    .flatMap((path) => {
      const [target] = leadsTo(path);
      return target === path ? path : [path, ...whereNamed(path), target ?? path];
    })
    .flatMap(withoutFirmlink);
  return [...new Set(real)].filter((path) => !path.startsWith("/dev/"));
}

function whereNamed(path: string): string[] {
  return leadsTo(dirname(path)).map((dir) => join(dir, basename(path)));
}

/** The data volume's folders have two paths, and neither is a symlink. */
function withoutFirmlink(path: string): string[] {
  return [path, path.replace(/^\/System\/Volumes\/Data(?=\/)/, "")];
}
