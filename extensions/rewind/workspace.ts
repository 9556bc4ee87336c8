import { join } from "node:path";
import { realLocation } from "../../lib/fs/path.ts";
import { readLoosely } from "../../lib/fs/text-file.ts";
import { checkoutsOf, findCheckout } from "../../lib/git/checkout.ts";
import type { Session } from "../../lib/hub/session.ts";
import { holdsHome } from "../../lib/project/workspace.ts";
import { findProgram, SYSTEM_PATH } from "../../lib/runtime/programs.ts";
import type { Algorithm } from "./store/contents.ts";
import { CheckpointStore } from "./store/store.ts";
import type { Workspace } from "./tree/coverage.ts";
import { pathIn } from "./tree/path.ts";
import type { Gap } from "./tree/version.ts";

export function describeWorkspace(root: string, { agentDir, ctx }: Session): Workspace {
  const { git } = findCheckout(root) ?? {};
  const sessions = [ctx.sessionManager.getSessionDir(), ctx.sessionManager.getSessionFile()];
  const closed = new Map<string, Gap>();
  const close = (gap: Gap, places: (string | undefined)[]): void => {
    for (const path of places.map((place) => place && pathIn(root, realLocation(place))))
      if (path) closed.set(path, gap);
  };
  close("repository", [git?.common]);
  close("pi", [agentDir, join(agentDir, "belay"), join(agentDir, "sessions"), ...sessions]);
  return { root, isWide: holdsHome(root), closed };
}

export function openStore(root: string, agentDir: string): CheckpointStore {
  const common = findCheckout(root)?.git?.common;
  const writable = holdsHome(root) ? [] : [root, ...(common ? [common, ...checkoutsOf(common)] : [])];
  const git = findProgram("git", `${process.env.PATH}:${SYSTEM_PATH}`, writable);
  return new CheckpointStore(join(agentDir, "belay", "checkpoints"), git);
}

export function algorithmIn(root: string): Algorithm {
  try {
    const config = readLoosely(join(findCheckout(root)?.git?.common ?? root, "config"), 2 ** 20);
    return /^\s*objectformat\s*=\s*sha256/im.test(config) ? "sha256" : "sha1";
  } catch {
    return "sha1";
  }
}
