import type { Notices } from "../../lib/terminal/notices.ts";
import { count, sanitizeLine } from "../../lib/text/format.ts";
import type { RunPool } from "./run-pool.ts";
import { formatStats } from "./stats.ts";

const LISTED_RUNS = 10;

/** Every subcommand. The bare command opens the page. */
export async function runCommand(argument: string, pool: RunPool, notices: Notices): Promise<void> {
  const [subcommand, target] = argument.toLowerCase().split(/\s+(.*)/s);
  if (subcommand === "stop") return notices.notify(await stop(target, pool));
  if (subcommand === "list" && !target) return notices.notify(await listAgents(pool));
  if (subcommand === "runs" && !target) return notices.notify(listRuns(pool));
  throw new Error(`"${sanitizeLine(argument, 40)}" is not a subcommand. ${pool.command} help lists them.`);
}

async function stop(target: string | undefined, pool: RunPool): Promise<string> {
  const { active } = pool;
  if (active.length === 0) return "No subagent is running in this session.";
  const runs = active.filter(({ id, agent }) => [undefined, "all", id, agent.toLowerCase()].includes(target));
  if (runs.length === 0) {
    const choices = active.map(({ id, agent }) => `${id} (${agent})`).join(", ");
    throw new Error(`Nothing named "${sanitizeLine(target ?? "", 40)}" is running. These are: ${choices}.`);
  }
  await pool.stop(runs, "The user stopped it.");
  return `Stopped ${count(runs.length, "subagent")}.`;
}

async function listAgents(pool: RunPool): Promise<string> {
  const { agents, warnings } = await pool.describeAgents();
  const rows = agents.flatMap(({ name, origin, readOnly, description, warnings }) => [
    `${name} (${origin}${readOnly ? ", read-only" : ""})  ${sanitizeLine(description, 90)}`,
    ...warnings.map((warning) => `  ${warning}`),
  ]);
  return [...rows, ...warnings].join("\n");
}

function listRuns({ store }: RunPool): string {
  const runs = store.list().slice(0, LISTED_RUNS);
  const rows = runs.map(
    (run) =>
      `${run.id}  ${run.agent} ${run.status} · ${formatStats(run)} · ${sanitizeLine(run.reason || run.task, 60)}`,
  );
  return rows.join("\n") || "No subagent has run in this repository yet.";
}
