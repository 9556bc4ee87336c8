import { realpathSync, statSync } from "node:fs";
import type { Settings } from "../../../lib/config/settings.ts";
import { isUnder } from "../../../lib/fs/path.ts";
import type { Profile } from "./profile.ts";

export function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** Soft and hard, so that the command cannot raise them. An address-space limit would crash Node. */
export function limits(settings: Settings): string {
  const seconds = Math.ceil(settings["guard.commandCpuMinutes"] * 60);
  const kibibytes = Math.ceil(settings["guard.commandMemoryGb"] * 1024 * 1024);
  // The soft limit comes first, with a signal that tells the cause. Either fails only where the limit is lower already.
  return `{ ulimit -St ${seconds}; ulimit -Ht ${seconds + 5}; ulimit -d ${kibibytes}; ulimit -c 0; } 2>/dev/null`;
}

/**
 * What runs inside the sandbox before the command, on one line so that bash's line numbers hold. `relayed` is the ports
 * of this machine's loopback that it may ask for, or nothing if it has no network at all.
 */
export function preamble(tempDir: string, relayed: number[] | undefined): string {
  const network = relayed
    ? // The library would send private ranges past its proxy, where they have no route.
      "export NO_PROXY=localhost,127.0.0.1,::1; export no_proxy=$NO_PROXY"
    : "unset HTTP_PROXY HTTPS_PROXY ALL_PROXY GRPC_PROXY FTP_PROXY http_proxy https_proxy all_proxy grpc_proxy ftp_proxy GIT_SSH_COMMAND";
  return [`export TMPDIR=${quote(tempDir)}`, network, ...(relayed ?? []).map(relay)].join("; ");
}

/** The sandbox has a loopback of its own. This joins one port of it to the proxy, which then asks about the real one. */
function relay(port: number): string {
  const hex = port.toString(16).toUpperCase().padStart(4, "0");
  const through = `"PROXY:localhost:127.0.0.1:${port},proxyport=3128,proxyauth=$(sed 's|.*//||; s|@.*||; s|%3D|=|g; s|%2B|+|g; s|%2F|/|g' <<<"$HTTP_PROXY")"`;
  const listens = `grep -q ':${hex} 00000000:0000 0A' /proc/net/tcp`;
  return `(socat TCP4-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr ${through} >/dev/null 2>&1 & until ${listens} || ! kill -0 $!; do :; done)`;
}

/** A command that has this machine's network, processes and files, but for what the profile hides or locks. */
export function openCommand(bwrap: string, { locked, hidden, shown }: Profile, shell: string, command: string): string {
  const real = (paths: string[]): string[] => [...new Set(paths.map((path) => realpathSync(path)))];
  const outermost = real(hidden).filter((path, _, all) => !all.some((other) => other !== path && isUnder(other, path)));
  const mounts = [
    ...real(locked).flatMap((path) => ["--ro-bind", path, path]),
    ...outermost.flatMap((path) =>
      statSync(path).isDirectory() ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path],
    ),
    ...real(shown).flatMap((path) => ["--ro-bind", path, path]),
  ];
  const unprivileged = ["--unshare-user", "--cap-drop", "ALL"];
  return [bwrap, ...unprivileged, "--dev-bind", "/", "/", ...mounts, "--", shell, "-c", command].map(quote).join(" ");
}
