import { hasTrustRequiringProjectResources, ProjectTrustStore, parseArgs } from "@earendil-works/pi-coding-agent";
import type { Needs } from "../../../lib/hub/extension.ts";

/**
 * Returns a check of whether the person trusts the project. Pi's own answer counts only if Pi had to decide: it calls a
 * project trusted, without asking, when it holds nothing that Pi itself would load.
 */
export function projectTrust({ pi, session }: Needs<"pi" | "session">): () => boolean {
  // Read on entering the folder, since Pi does not ask about files that appear later.
  let piDecided = hasTrustRequiringProjectResources(session.ctx.cwd);
  session.onMove(() => {
    piDecided = hasTrustRequiringProjectResources(session.ctx.cwd);
  });
  return () => {
    if (piDecided) return session.ctx.isProjectTrusted();
    return (
      parseArgs(process.argv.slice(2)).projectTrustOverride ??
      new ProjectTrustStore(session.agentDir).get(session.ctx.cwd) ??
      pi.getSettings().defaultProjectTrust === "always"
    );
  };
}
