import { spawn } from "node:child_process";
import { once } from "node:events";
import { SYSTEM_PATH } from "../../../lib/runtime/programs.ts";

/** Removes folders that commands have written, in which a folder may be huge, or closed to its own owner. */
export async function removeTrees(folders: string[]): Promise<void> {
  if (folders.length === 0) return;
  const script = 'rm -rf -- "$@" || { chmod -R u+rwx -- "$@"; rm -rf -- "$@"; }';
  const env = { PATH: `${SYSTEM_PATH}:/run/current-system/sw/bin` };
  const child = spawn("/bin/sh", ["-c", script, "sh", ...folders], { cwd: "/", env, stdio: "ignore" });
  await once(child, "exit").catch(() => undefined);
}
