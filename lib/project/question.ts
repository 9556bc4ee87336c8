import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Asker } from "../ask/asker.ts";
import type { Registry } from "../hub/registry.ts";
import type { Session } from "../hub/session.ts";
import { Database } from "../store/sqlite.ts";
import type { Notices } from "../terminal/notices.ts";
import { count, dateAndTime, sanitizeLine } from "../text/format.ts";
import { Projects, type Stray } from "./projects.ts";

const YES = "Yes, use that here";
const AFRESH = "Start empty: that belongs to another project";
const NO = "No, this is another project";
/** The tables that hold what a person would miss. */
const COUNTED = { cards: "card", comments: "review comment" };

export interface QuestionServices {
  session: Session;
  registry: Registry;
  notices: Notices;
  asker: Asker;
}

/** Asks whether state that may be this folder's is. Until there is an answer the folder has its own, and is asked again. */
export async function askAboutStray(services: QuestionServices, own: string): Promise<"reloads" | undefined> {
  const { session, registry, notices, asker } = services;
  const projects = new Projects(session.agentDir, session.ctx.cwd);
  const stray = projects.strays(own).find(({ isLikely, repo }) => isLikely && contentsOf(session, repo));
  if (!stray) return void projects.settle(own);
  const was =
    stray.path === projects.path
      ? "the same project as was here before"
      : `the project that was in ${sanitizeLine(stray.path ?? "")}`;
  const [kept, made] = [contentsOf(session, stray.repo), contentsOf(session, own)];
  const text = [
    `Is this ${was}?`,
    `pi-belay keeps ${kept} for it, last used ${dateAndTime(stray.lastUsed)}. This may be a copy or a new clone of it, or something else.`,
    `${made ? `A yes sets aside the ${made} made here since. ` : ""}Nothing is deleted either way.`,
  ].join("\n\n");
  const answer = await asker.ask({ text, options: [YES, NO] });
  if (answer === NO) return void projects.settle(own);
  if (answer !== YES) {
    const how = asker.attended ? "/reload asks again." : "Start Pi in a terminal here, and it asks.";
    return void notices.notify(
      `pi-belay: this may be ${was}, whose ${kept} are not used until you say so. ${how}`,
      "warning",
    );
  }
  adopt(services, projects, stray);
  // Only a command may reload, and any of ours will do.
  const [command] = registry.commands.values();
  session.whenIdle(() => command?.withContext((ctx) => ctx.reload()));
  return "reloads";
}

function adopt({ session, notices }: QuestionServices, projects: Projects, { repo }: Stray): void {
  projects.settle(repo);
  notices.notifyAfterReload(`This project has its ${contentsOf(session, repo)} back.`);
}

/** `/belay project`: says where this project's state is, and lets the person give it state that has lost its folder. */
export async function chooseState(
  services: QuestionServices,
  repo: string,
  ctx: ExtensionCommandContext,
  isRemote: boolean,
): Promise<void> {
  const { session, notices } = services;
  const projects = new Projects(session.agentDir, session.ctx.cwd);
  const labelOf = ({ repo, path, lastUsed }: Stray, contents: string): string =>
    sanitizeLine(`${path ?? repo}: ${contents} (${dateAndTime(lastUsed)})`);
  const strays = new Map<string, Stray>();
  for (const stray of projects.strays(repo)) {
    const contents = contentsOf(session, stray.repo);
    const label = labelOf(stray, contents);
    if (contents) strays.set(strays.has(label) ? `${label} ${stray.repo}` : label, stray);
  }
  const now = `This project has ${contentsOf(session, repo) || "no notes, plans or cards yet"}, in ${join(session.agentDir, "belay", repo)}.`;
  const others = strays.size > 0 ? ["These lack a folder:", ...strays.keys()] : [];
  if (!ctx.hasUI || isRemote) return notices.notify([now, ...others].join("\n"));
  const title = `${sanitizeLine(now)}\nUse other state here? Nothing is deleted.`;
  const answer = await ctx.ui.select(title, ["Keep it as it is", ...strays.keys(), AFRESH]);
  const picked = strays.get(answer ?? "");
  if (picked) adopt(services, projects, picked);
  else if (answer === AFRESH) projects.startAfresh();
  else return;
  await ctx.waitForIdle();
  await ctx.reload();
}

/** Such as "notes, 2 plans and 5 cards". Empty where there is nothing but logs. */
function contentsOf({ agentDir }: Session, repo: string): string {
  const [state, plans] = [join(agentDir, "belay", repo), join(agentDir, "plans", repo)];
  const planned = existsSync(plans) ? readdirSync(plans).length : 0;
  return new Intl.ListFormat("en-GB").format([
    ...(statSync(join(state, "memory.md"), { throwIfNoEntry: false })?.size ? ["notes"] : []),
    ...(planned > 0 ? [count(planned, "plan")] : []),
    ...(existsSync(join(state, "state.db")) ? rowsIn(join(state, "state.db")) : []),
  ]);
}

function rowsIn(file: string): string[] {
  let db: Database | undefined;
  try {
    db = new Database(file, { readOnly: true });
    return Object.entries(COUNTED).flatMap(([table, noun]) => {
      const isThere = db?.get("SELECT 1 FROM sqlite_schema WHERE name = ?", table);
      const { rows = 0 } = (isThere && db?.get<{ rows: number }>(`SELECT count(*) AS rows FROM ${table}`)) || {};
      return rows > 0 ? count(rows, noun) : [];
    });
  } catch {
    return ["a database that cannot be read now"];
  } finally {
    db?.close();
  }
}
