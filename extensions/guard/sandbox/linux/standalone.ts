import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { isUnder } from "../../../../lib/fs/path.ts";
import { SYSTEM_PATH } from "../../../../lib/runtime/programs.ts";
import type { Standalone } from "../backend.ts";
import type { PrivateTemp } from "../private-temp.ts";
import { isMountable, outermost } from "../profile.ts";
import { lockArguments, maskArguments } from "./layout.ts";
import type { Programs } from "./namespaces.ts";

/**
 * Mounts an overlay of $3 at $2/merged, in memory, and runs the rest. If that fails there is no such folder. The lower one is
 * given as ".", since the kernel's syntax cannot take every path.
 */
const WITH_OVERLAY = `(
  PATH=${SYSTEM_PATH}:/run/current-system/sw/bin
  "$1" -n -t tmpfs tmpfs "$2" && mkdir "$2/upper" "$2/work" "$2/merged" && cd "$3" &&
    "$1" -n -t overlay overlay -o "userxattr,lowerdir=.,upperdir=$2/upper,workdir=$2/work" "$2/merged" || rmdir "$2/merged"
) 2>/dev/null; shift 3; exec "$@"`;

/** The words that confine a program by bubblewrap alone. `store` has an empty folder and the seccomp filter. */
export function standaloneWords(
  { profile, network, privateTemp }: Standalone,
  { bwrap, mount, unshare }: Programs,
  { store, temp }: { store: string; temp: PrivateTemp },
): string[] {
  const isOpen = profile.writable.includes("/");
  const inTemp = (privateTemp ? temp.prepare("", privateTemp, () => false).mounted : []).map((name) => `/tmp/${name}`);
  const isSeen = (path: string): boolean =>
    !privateTemp || !isUnder("/tmp", path) || [...inTemp, ...profile.writable].some((dir) => isUnder(dir, path));
  const hidden = outermost(profile.hidden).filter((path) => isSeen(path) && isMountable(path));
  const withShown = hidden.filter((dir) => profile.shown.some((path) => isUnder(dir, path)));
  const { scratch } = profile;
  const layers = join(store, "scratch");
  if (scratch) mkdirSync(layers, { recursive: true });
  const words = [
    ...(scratch
      ? [
          unshare,
          "--user",
          "--map-root-user",
          "--mount",
          "/bin/sh",
          "-c",
          WITH_OVERLAY,
          "sh",
          mount,
          layers,
          scratch.dir,
        ]
      : []),
    ...[bwrap, "--unshare-user", "--cap-drop", "ALL"],
    ...(scratch ? ["--uid", String(process.getuid?.()), "--gid", String(process.getgid?.())] : []),
    ...(network === "none"
      ? ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--seccomp", "9"]
      : []),
    ...(isOpen ? ["--dev-bind", "/", "/"] : ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]),
    ...(privateTemp ? ["--bind", temp.dir, "/tmp", ...inTemp.flatMap((path) => ["--ro-bind", path, path])] : []),
    ...(isOpen ? [] : profile.writable.flatMap((path) => ["--bind", path, path])),
    ...(scratch ? ["--bind-try", join(layers, "merged"), scratch.dir] : []),
    ...(scratch?.readOnly ?? []).flatMap((path) => ["--ro-bind", path, path]),
    ...lockArguments(profile),
    ...maskArguments(
      hidden.filter((path) => !withShown.includes(path)),
      join(store, "shared", "empty"),
    ),
    ...withShown.flatMap((dir) => ["--tmpfs", dir]),
    ...profile.shown.filter(isSeen).flatMap((path) => ["--ro-bind", path, path]),
    "--",
  ];
  return network === "none" ? ["/bin/sh", "-c", 'exec "$@" 9< "$0"', join(store, "filter"), ...words] : words;
}
