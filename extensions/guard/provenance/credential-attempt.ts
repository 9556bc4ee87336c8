import type { Needs } from "../../../lib/hub/extension.ts";
import type { Action } from "../../../lib/policy/action.ts";
import { namedPaths } from "../../../lib/shell/named-paths.ts";
import { Places } from "../rules/places.ts";

/** Whether a call names a credential path. A read-only rule may refuse it before the rule on those has its say. */
export async function namesCredentials(
  action: Action,
  { session, project, config }: Needs<"session" | "project" | "config">,
): Promise<boolean> {
  const places = new Places(
    { dir: session.ctx.cwd, repo: project.repo },
    session.agentDir,
    await config.settings(),
    [],
  );
  return pathsOf(action).some((path) => places.isCredential(path));
}

function pathsOf(action: Action): string[] {
  if (action.kind === "run") return namedPaths(action.script).all;
  return [...("paths" in action ? action.paths : []), ...(action.named ?? [])];
}
