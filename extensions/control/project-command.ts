import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Needs } from "../../lib/hub/extension.ts";
import { adoptOrphan, describeState } from "../../lib/project/orphans.ts";
import { type Orphan, Projects } from "../../lib/project/projects.ts";
import { dateAndTime, sanitizeLine } from "../../lib/text/format.ts";

const START_EMPTY = "Start empty: that belongs to another project";

/** `/belay project`: says where this project's state is, and lets the person swap it for orphaned or empty state. */
export async function runProjectCommand(
  ctx: ExtensionCommandContext,
  { session, project, notices, remote }: Needs<"session" | "project" | "notices" | "remote">,
): Promise<void> {
  const { agentDir } = session;
  const projects = new Projects(agentDir, session.ctx.cwd);
  const orphans = new Map<string, Orphan>();
  for (const orphan of projects.orphans(project.repo)) {
    const contents = describeState(agentDir, orphan.repo);
    const label = sanitizeLine(`${orphan.path ?? orphan.repo}: ${contents} (${dateAndTime(orphan.lastUsed)})`);
    if (contents) orphans.set(orphans.has(label) ? `${label} ${orphan.repo}` : label, orphan);
  }
  const summary = `This project has ${describeState(agentDir, project.repo) || "no notes, plans or cards yet"}, in ${project.stateDir}.`;
  const others = orphans.size > 0 ? ["These lack a folder:", ...orphans.keys()] : [];
  if (!ctx.hasUI || remote.current) return notices.notify([summary, ...others].join("\n"));
  const title = `${sanitizeLine(summary)}\nUse other state here? Nothing is deleted.`;
  const answer = await ctx.ui.select(title, ["Keep it as it is", ...orphans.keys(), START_EMPTY]);
  const picked = orphans.get(answer ?? "");
  if (picked) adoptOrphan(projects, picked, agentDir, notices);
  else if (answer === START_EMPTY) projects.assignEmpty();
  else return;
  await ctx.waitForIdle();
  await ctx.reload();
}
