import { Problem } from "../../lib/input/problem.ts";
import { count } from "../../lib/text/format.ts";
import { describeJob } from "./sandbox/jobs.ts";
import type { Supervisor } from "./sandbox/supervisor.ts";

/** `/jobs` and `/jobs stop [n]`. Returns what to show. There is no `supervisor` before the first command. */
export async function jobsCommand(name: string, argument: string, supervisor: Supervisor | undefined): Promise<string> {
  const [word = "", which = "all", ...more] = argument.split(/\s+/);
  if (!["", "stop"].includes(word) || more.length > 0)
    throw new Problem(400, `There is no ${name} ${argument}. See ${name} help.`);
  const jobs = supervisor?.jobs ?? [];
  if (word === "") {
    const ended = supervisor?.endedJobs.map((job) => describeJob(job, false)) ?? [];
    if (jobs.length === 0) return [...ended, "No background job is running."].join("\n");
    return [
      ...ended,
      ...jobs.map((job) => describeJob(job, true)),
      `${name} stop ends them all, and ${name} stop <n> one.`,
    ].join("\n");
  }
  const chosen = jobs.filter(({ job }) => which === "all" || String(job) === which);
  if (chosen.length === 0)
    return which === "all" ? "No background job is running." : `No job ${which} is running. ${name} lists them.`;
  await Promise.all(chosen.map((job) => supervisor?.stop(job)));
  return `Stopped ${which === "all" ? count(chosen.length, "job") : `job ${which}`}.`;
}
