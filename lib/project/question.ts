import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { choose } from "../ask/choice.ts";
import type { Hub } from "../hub/hub.ts";
import { Database } from "../store/sqlite.ts";
import { count, dateAndTime, sanitizeLine } from "../text/format.ts";
import { Projects, type Stray } from "./projects.ts";

const YES = "Yes, use that here";
const AFRESH = "Start empty: that belongs to another project";
const NO = "No, this is another project";
/** The tables that hold what a person would miss. */
const COUNTED = { cards: "card", comments: "review comment" };

/** Asks whether state that may be this folder's is. Until there is an answer the folder has its own, and is asked again. */
export async function askAboutStray(hub: Hub, own: string): Promise<"reloads" | undefined> {
  const projects = new Projects(hub.agentDir, hub.ctx.cwd);
  const stray = projects.strays(own).find(({ isLikely, repo }) => isLikely && contentsOf(hub, repo));
  if (!stray) return void projects.settle(own);
  const was =
    stray.path === projects.path
      ? "the same project as was here before"
      : `the project that was in ${sanitizeLine(stray.path ?? "")}`;
  const [kept, made] = [contentsOf(hub, stray.repo), contentsOf(hub, own)];
  const text = [
    `Is this ${was}?`,
    `pi-belay keeps ${kept} for it, last used ${dateAndTime(stray.lastUsed)}. This may be a copy or a new clone of it, or something else.`,
    `${made ? `A yes sets aside the ${made} made here since. ` : ""}Nothing is deleted either way.`,
  ].join("\n\n");
  const choice = { text, options: [YES, NO], timeout: hub.patienceMs, signal: undefined };
  const answer = hub.attended ? await hub.asking(() => choose(hub.ctx, choice)) : undefined;
  if (answer === NO) return void projects.settle(own);
  if (answer !== YES) {
    const how = hub.attended ? "/reload asks again." : "Start Pi in a terminal here, and it asks.";
    return void hub.notify(
      `pi-belay: this may be ${was}, whose ${kept} are not used until you say so. ${how}`,
      "warning",
    );
  }
  adopt(hub, projects, stray);
  // Only a command may reload, and any of ours will do.
  const [command] = hub.commands.values();
  hub.whenIdle(() => command?.withContext((ctx) => ctx.reload()));
  return "reloads";
}

function adopt(hub: Hub, projects: Projects, { repo }: Stray): void {
  projects.settle(repo);
  hub.notifyAfterReload(`This project has its ${contentsOf(hub, repo)} back.`);
}

/** `/belay project`: says where this project's state is, and lets the person give it state that has lost its folder. */
export async function chooseState(hub: Hub, ctx: ExtensionCommandContext): Promise<void> {
  const { repo } = await hub.root();
  const projects = new Projects(hub.agentDir, hub.ctx.cwd);
  const labelOf = ({ repo, path, lastUsed }: Stray, contents: string): string =>
    sanitizeLine(`${path ?? repo}: ${contents} (${dateAndTime(lastUsed)})`);
  const strays = new Map<string, Stray>();
  for (const stray of projects.strays(repo)) {
    const contents = contentsOf(hub, stray.repo);
    const label = labelOf(stray, contents);
    if (contents) strays.set(strays.has(label) ? `${label} ${stray.repo}` : label, stray);
  }
  const now = `This project has ${contentsOf(hub, repo) || "no notes, plans or cards yet"}, in ${join(hub.agentDir, "belay", repo)}.`;
  const others = strays.size > 0 ? ["These lack a folder:", ...strays.keys()] : [];
  if (!ctx.hasUI || hub.remote) return hub.notify([now, ...others].join("\n"));
  const title = `${sanitizeLine(now)}\nUse other state here? Nothing is deleted.`;
  const answer = await ctx.ui.select(title, ["Keep it as it is", ...strays.keys(), AFRESH]);
  const picked = strays.get(answer ?? "");
  if (picked) adopt(hub, projects, picked);
  else if (answer === AFRESH) projects.startAfresh();
  else return;
  await ctx.waitForIdle();
  await ctx.reload();
}

/** Such as "notes, 2 plans and 5 cards". Empty where there is nothing but logs. */
function contentsOf({ agentDir }: Hub, repo: string): string {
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
