import { join } from "node:path";
import { isUnder } from "../../../../lib/fs/path.ts";
import type { Standalone } from "../backend.ts";
import type { PrivateTemp } from "../private-temp.ts";
import { isMountable, outermost } from "../profile.ts";
import { lockArguments, maskArguments } from "./layout.ts";
import type { Programs } from "./namespaces.ts";

/** The words that confine a program by bubblewrap alone. `store` has an empty folder and the seccomp filter. */
export function standaloneWords(
  { profile, network, privateTemp }: Standalone,
  { bwrap }: Programs,
  { store, temp }: { store: string; temp: PrivateTemp },
): string[] {
  const isOpen = profile.writable.includes("/");
  const inTemp = (privateTemp ? temp.prepare("", privateTemp, () => false).mounted : []).map((name) => `/tmp/${name}`);
  const isSeen = (path: string): boolean =>
    !privateTemp || !isUnder("/tmp", path) || [...inTemp, ...profile.writable].some((dir) => isUnder(dir, path));
  const hidden = outermost(profile.hidden).filter((path) => isSeen(path) && isMountable(path));
  const withShown = hidden.filter((dir) => profile.shown.some((path) => isUnder(dir, path)));
  const words = [
    ...[bwrap, "--unshare-user", "--cap-drop", "ALL"],
    ...(network === "none"
      ? ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--seccomp", "9"]
      : []),
    ...(isOpen ? ["--dev-bind", "/", "/"] : ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]),
    ...(privateTemp ? ["--bind", temp.dir, "/tmp", ...inTemp.flatMap((path) => ["--ro-bind", path, path])] : []),
    ...(isOpen ? [] : profile.writable.flatMap((path) => ["--bind", path, path])),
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
