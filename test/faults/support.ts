import { join } from "node:path";
import { checkout } from "../../scripts/paths.js";

export const PROBE = ["-e", join(checkout, "test/support/probe.ts")];

export const probe = async (pi, what) => JSON.parse((await pi.prompt(`/probe ${what}`)).notices.at(-1));

/** Every command that opens a mount. A plan has to be in review. */
export const OPENERS = [
  "plan review",
  "agents",
  "sources",
  "guard",
  "worktree",
  "diff",
  "review README.md",
  "browse",
  "board",
  "memory",
  "belay",
  "connect",
];

export async function openAll(pi) {
  for (const command of OPENERS) await pi.say(`/${command}`);
  return probe(pi, "mounts");
}
