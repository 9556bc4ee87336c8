import { isUnder } from "../../../lib/fs/path.ts";
import type { Placement } from "../../../lib/policy/rule.ts";
import { type AnalyzedScript, reanalyze } from "../../../lib/shell/analysis.ts";
import { configChanged } from "../../../lib/shell/git-call.ts";
import type { Invocation } from "../../../lib/shell/invocations.ts";
import { namedPaths } from "../../../lib/shell/named-paths.ts";
import { checkAccess, checkImmutable, checkOutsideWorkspace, hiddenBelow, isUnprotected } from "./files.ts";
import { concern, denied, type Finding, type PolicyContext } from "./finding.ts";
import { filesCheckedOut, type GitQuery, gitFilesWritten, upstreamConfig, workspaceCalls } from "./git-writes.ts";
import { hazardsOf, type ListChanges } from "./hazards.ts";
import { type Access, accessNeeded, entriesFor, exactEntry, isPermitted } from "./outside.ts";
import type { ProtectedPath } from "./places.ts";
import { restricts } from "./prefix.ts";

/** Whether commands can be confined, and if not, whether each needs approval. */
export type SandboxState = "works" | "none" | "none, so ask";

export interface ShellEnvironment {
  sandbox: SandboxState;
  changes: ListChanges;
  git: GitQuery;
}

export interface ShellJudgement {
  findings: Finding[];
  placement: Placement;
}

export async function judgeShell(
  script: AnalyzedScript,
  policy: PolicyContext,
  { sandbox, changes, git }: ShellEnvironment,
): Promise<ShellJudgement> {
  const { places } = policy;
  // The checks use `expanded`. An entry of `guard.allow` is matched against the script as it was written.
  const expanded = reanalyze(script, withTempDir(script.source, policy.tempDir), places.cwd);
  const { invocations, gitCalls } = expanded;
  const named = namedPaths(expanded);
  const own = workspaceCalls(gitCalls, places);
  const written = [...named.written, ...gitFilesWritten(gitCalls, own, places)];
  const rewritten = await filesCheckedOut(own, places, git);
  const protectedWrites = [...written, ...rewritten].flatMap((path) => places.protectedAt(path) ?? []);
  const isInRepository = ({ path }: ProtectedPath): boolean =>
    [places.workspace, places.git?.common].some((dir) => dir && isUnder(dir, path));
  const needs = protectedWrites.every(isInRepository) ? accessNeeded(expanded, policy) : "unguarded";
  const where = place(script, needs, gitCalls.some(configChanged), policy, sandbox);
  const unlocked = protectedWrites.map(({ path }) => path);
  const tracking = upstreamConfig(own, places);
  const placement = {
    in: where.in,
    hasSandbox: sandbox === "works",
    unlocked,
    named: named.all,
    tracking: unlocked.includes(tracking ?? "") ? undefined : tracking,
  };

  // Unlocking a path opens it to every command in the script, so an approval is remembered for this exact script only.
  const unapproved = isPermitted(script, policy.allowed.commands, places)
    ? []
    : protectedWrites.filter((each) => !isUnprotected(each.path, each, policy));
  const findings = [
    ...invocations.flatMap((each) => checkLists(each, policy)),
    ...named.all.flatMap((path) => checkAccess(path, policy)),
    ...written.flatMap((path) => checkImmutable(path, policy)),
    ...unapproved.map(({ what, path }) => concern(`changes ${what} (${path})`, "commands", exactEntry(script))),
    // A sandbox blocks these writes by itself, and an approval to run outside it covers them.
    ...(sandbox === "none" ? written.flatMap((path) => checkOutsideWorkspace(path, policy)) : []),
    ...(where.in === "host" ? named.searched.flatMap((dir) => checkSearch(dir, policy)) : []),
    ...where.findings,
  ];
  if (findings.some(({ kind }) => kind === "deny")) return { findings, placement };
  for (const invocation of invocations) {
    for (const { entry = exactEntry(script), why } of await hazardsOf(invocation, places, changes)) {
      if (!policy.allowed.commands.includes(entry)) findings.push(concern(why, "commands", entry));
    }
  }
  return { findings, placement };
}

/** The model is told to work in `$TMPDIR`, so the rules must know where that is. */
function withTempDir(source: string, tempDir = ""): string {
  const expanded = source.replace(/\$TMPDIR\b|\$\{TMPDIR(?::-\/tmp)?\}/g, tempDir);
  // Any other mention of the variable may change its value.
  return /^[\w./-]+$/.test(tempDir) && !expanded.includes("TMPDIR") ? expanded : source;
}

function place(
  script: AnalyzedScript,
  needs: Access | undefined,
  changesConfig: boolean,
  { settings, places, allowed }: PolicyContext,
  sandbox: SandboxState,
): { in: Placement["in"]; findings: Finding[] } {
  const isFull = settings["guard.level"] === "full";
  const asking = (why: string, list: "outside" | "commands"): ReturnType<typeof place> => ({
    in: "host",
    findings: [concern(why, list, ...entriesFor(script, places))],
  });
  if (sandbox === "works" && !needs) return { in: "sandbox", findings: [] };
  const permitted = [
    ...allowed.outside,
    ...(isFull && !changesConfig ? ["git push"] : []),
    ...(sandbox === "works" ? [] : allowed.commands),
  ];
  if (sandbox === "none" || isPermitted(script, permitted, places)) return { in: "host", findings: [] };
  if (sandbox !== "works") return asking("runs unconfined, since there is no working sandbox", "commands");
  if (isFull && needs === "outside" && process.platform === "linux") return { in: "open", findings: [] };
  return asking("runs outside the sandbox, with your files, credentials and network", "outside");
}

function checkLists(invocation: Invocation, { settings, allowed }: PolicyContext): Finding[] {
  const denials = settings["guard.deny"].commands.flatMap((entry): Finding[] => {
    const match = restricts(entry, invocation);
    if (match !== "maybe") return match ? [denied("this command", "commands", entry)] : [];
    const reason = `only running this command would tell whether it is ${JSON.stringify(entry)}, which guard.deny.commands forbids. Write its words out, without variables, and keep it short.`;
    return [{ kind: "deny", reason }];
  });
  const asked = settings["guard.ask"].commands.filter(
    (entry) => restricts(entry, invocation) && !allowed.commands.includes(entry),
  );
  return [
    ...denials,
    ...asked.map((entry) => concern(`may run \`${entry}\`, which guard.ask.commands lists`, "commands", entry)),
  ];
}

function checkSearch(dir: string, policy: PolicyContext): Finding[] {
  const hidden = isUnder(dir, "/proc") ? "a process's environment" : hiddenBelow(dir, policy)[0];
  const reason = `this would read all of ${dir}, and so ${hidden}, which is off limits. Name a narrower folder, or use the grep tool.`;
  return hidden ? [{ kind: "deny", reason }] : [];
}
