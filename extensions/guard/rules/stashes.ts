import type { GitCall } from "../../../lib/shell/git-call.ts";
import type { GitQuery } from "./git-writes.ts";
import type { Uncommitted } from "./uncommitted.ts";

export const NEWEST = "stash@{0}";

/** The stash that the call drops, if it does. */
export function stashDroppedBy({ subcommand, operands: [word, name = "0"] }: GitCall): string | undefined {
  if (subcommand !== "stash" || word !== "drop") return undefined;
  return /^\d+$/.test(name) ? `stash@{${name}}` : name;
}

/** The one among `calls` whose stash is the newest afterwards, and what it takes. */
export function stashMadeBy(calls: GitCall[]): { call: GitCall; kinds: Uncommitted["kind"][] } | undefined {
  const is = (words: RegExp, { operands: [word = ""] }: GitCall): boolean => words.test(word);
  const call = calls.findLast((each) => each.subcommand === "stash" && !is(/^(?:list|show|apply)$/, each));
  if (!call || is(/^(?:drop|pop|clear|branch|create|store)$/, call)) return undefined;
  if (call.has("-a", "--all")) return { call, kinds: ["tracked", "untracked", "ignored"] };
  return { call, kinds: call.has("-u", "--include-untracked") ? ["tracked", "untracked"] : ["tracked"] };
}

/** Whether `stash` may be one that the agent did not make. */
export async function isOthers(
  stash: string,
  git: GitQuery,
  isAgents: (id: string) => Promise<boolean>,
): Promise<boolean> {
  const isSpelled = /^stash@\{\d+\}$/.test(stash);
  const id = (await git(["rev-parse", "--verify", "--quiet", isSpelled ? stash : NEWEST])).trim();
  return id !== "" && !(isSpelled && (await isAgents(id)));
}
