import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Database, withDatabase } from "../store/sqlite.ts";
import type { Notices } from "../terminal/notices.ts";
import { count } from "../text/format.ts";
import type { Orphan, Projects } from "./projects.ts";

/** The tables that hold what a person would miss. */
const COUNTED = { cards: "card", comments: "review comment" };

/** Gives the project the orphan's state. The caller then reloads Pi, which applies it. */
export function adoptOrphan(projects: Projects, { repo }: Orphan, agentDir: string, notices: Notices): void {
  projects.assign(repo);
  notices.notifyAfterReload(`This project has its ${describeState(agentDir, repo)} back.`);
}

/** Such as "notes, 2 plans and 5 cards". Empty if the state holds only logs. */
export function describeState(agentDir: string, repo: string): string {
  const [state, plans] = [join(agentDir, "belay", repo), join(agentDir, "plans", repo)];
  const planCount = existsSync(plans) ? readdirSync(plans).length : 0;
  const contents: string[] = [];
  if (statSync(join(state, "memory.md"), { throwIfNoEntry: false })?.size) contents.push("notes");
  if (planCount > 0) contents.push(count(planCount, "plan"));
  try {
    const file = join(state, "state.db");
    if (existsSync(file)) contents.push(...withDatabase(file, { readOnly: true }, countRows));
  } catch {
    contents.push("a database that cannot be read now");
  }
  return new Intl.ListFormat("en-GB").format(contents);
}

function countRows(db: Database): string[] {
  return Object.entries(COUNTED).flatMap(([table, noun]) => {
    if (!db.get("SELECT 1 FROM sqlite_schema WHERE name = ?", table)) return [];
    const rows = db.get<{ rows: number }>(`SELECT count(*) AS rows FROM ${table}`)?.rows;
    return rows ? count(rows, noun) : [];
  });
}
