import type { Asker } from "../ask/asker.ts";
import type { Registry } from "../hub/registry.ts";
import type { Session } from "../hub/session.ts";
import type { Notices } from "../terminal/notices.ts";
import { dateAndTime, sanitizeLine } from "../text/format.ts";
import { adoptOrphan, describeState } from "./orphans.ts";
import { Projects } from "./projects.ts";

const YES = "Yes, use that here";
const NO = "No, this is another project";

export interface ProjectServices {
  session: Session;
  registry: Registry;
  notices: Notices;
  asker: Asker;
}

/**
 * Asks whether orphaned state that resembles this project is its own. Until there is an answer, the project uses `own`
 * and every start asks again. Returns whether Pi is about to reload.
 */
export async function askAboutOrphan(
  { session, registry, notices, asker }: ProjectServices,
  own: string,
): Promise<boolean> {
  const { agentDir, ctx } = session;
  const projects = new Projects(agentDir, ctx.cwd);
  const orphan = projects.orphans(own).find(({ isLikely, repo }) => isLikely && describeState(agentDir, repo));
  if (!orphan) {
    projects.assign(own);
    return false;
  }
  const was =
    orphan.path === projects.path
      ? "the same project as was here before"
      : `the project that was in ${sanitizeLine(orphan.path ?? "")}`;
  const [kept, made] = [describeState(agentDir, orphan.repo), describeState(agentDir, own)];
  const text = [
    `Is this ${was}?`,
    `pi-belay keeps ${kept} for it, last used ${dateAndTime(orphan.lastUsed)}. This may be a copy or a new clone of it, or something else.`,
    `${made ? `A yes sets aside the ${made} made here since. ` : ""}Nothing is deleted either way.`,
  ].join("\n\n");
  const answer = await asker.ask({ text, options: [YES, NO] });
  if (answer === YES) {
    adoptOrphan(projects, orphan, agentDir, notices);
    // Only a command may reload, and any of ours will do.
    const [command] = registry.commands.values();
    session.whenIdle(() => command?.withContext((commandCtx) => commandCtx.reload()));
  } else if (answer === NO) {
    projects.assign(own);
  } else {
    const how = asker.attended ? "/reload asks again." : "Start Pi in a terminal here, and it asks.";
    notices.notify(`pi-belay: this may be ${was}, whose ${kept} are not used until you say so. ${how}`, "warning");
  }
  return answer === YES;
}
