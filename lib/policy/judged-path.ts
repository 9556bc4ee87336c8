import { readLocation } from "../fs/tool-path.ts";
import type { Admitted } from "./gate.ts";

/** The file that a tool of the pack reads: where `path` led when the gate judged it, whatever a symlink says by now. */
export function judgedPath(admitted: Admitted | undefined, path: string, cwd: string): string {
  const action = admitted?.action;
  const [judged] = action?.kind === "read" && action.input.path === path ? action.paths : [];
  return judged ?? readLocation(path, cwd);
}
