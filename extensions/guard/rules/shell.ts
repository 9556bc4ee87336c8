import { isUnder } from "../../../lib/fs/path.ts";
import { configChanged, gitCall } from "../../../lib/shell/git-call.ts";
import { type Invocation, unwrap } from "../../../lib/shell/invocations.ts";
import { namedPaths } from "../../../lib/shell/named-paths.ts";
import { parseShell } from "../../../lib/shell/parse.ts";
import type { ShellScript } from "../../../lib/shell/script.ts";
import { checkAccess, checkOutside, checkSealed, hiddenBelow, isUnprotected } from "./files.ts";
import { concern, denied, type Finding, type PolicyContext } from "./finding.ts";
import { checkedOut, controlsWritten, type GitQuery, ownCalls, trackingIn } from "./git-writes.ts";
import { type Changes, hazardsOf } from "./hazards.ts";
import { entriesFor, exactly, isPermitted, needsOf } from "./outside.ts";
import type { Protected } from "./places.ts";
import { restricts } from "./prefix.ts";

/** Where a command runs once its concerns are settled. */
export interface Placement {
  /** "open" is outside the sandbox, yet without credentials or protected files: for when nobody has said yes. */
  in: "sandbox" | "open" | "host";
  /** The protected places that it may write. */
  unlocked: string[];
  /** The paths that it names, so that the person was asked about any that `guard.ask.paths` lists. */
  named: string[];
  /** Git's config, where it may note a branch's upstream and nothing else. */
  tracking?: string;
}

export interface Machine {
  /** Whether commands can be confined, and if not, whether each needs a yes. */
  sandbox: "works" | "none" | "none, so ask";
  changes: Changes;
  git: GitQuery;
}

export interface Judged {
  findings: Finding[];
  placement: Placement;
}

export async function judgeShell(script: ShellScript, policy: PolicyContext, machine: Machine): Promise<Judged> {
  const { places } = policy;
  const unwrapped = unwrap(withTempDir(script, policy.tempDir));
  const { invocations } = unwrapped;
  const named = namedPaths(unwrapped, places.cwd);
  const gitCalls = invocations.flatMap((each) => gitCall(each, places.cwd) ?? []);
  const own = ownCalls(gitCalls, places);
  const written = [...named.written, ...controlsWritten(gitCalls, own, places)];
  const rewritten = await checkedOut(own, places, machine.git);
  const guarded = [...written, ...rewritten].flatMap((path) => places.protectedAt(path) ?? []);
  const inReach = ({ path }: Protected): boolean =>
    [places.workspace, places.git?.common].some((dir) => dir && isUnder(dir, path));
  const needs = guarded.every(inReach) ? needsOf(script, invocations, gitCalls, policy) : "unguarded";
  const where = place(script, needs, gitCalls.some(configChanged), policy, machine);
  const unlocked = guarded.map(({ path }) => path);
  const tracking = trackingIn(own, places);
  const placement = {
    in: where.in,
    unlocked,
    named: named.all,
    tracking: unlocked.includes(tracking ?? "") ? undefined : tracking,
  };

  // The whole place is open to the whole script, so no lasting yes covers more than this script.
  const unlocking = isPermitted(script, policy.allowed.commands, places)
    ? []
    : guarded.filter((each) => !isUnprotected(each.path, each, policy));
  const findings = [
    ...invocations.flatMap((each) => checkLists(each, policy)),
    ...named.all.flatMap((path) => checkAccess(path, policy)),
    ...written.flatMap((path) => checkSealed(path, policy)),
    ...unlocking.map(({ what, path }) => concern(`changes ${what} (${path})`, "commands", exactly(script))),
    // A sandbox refuses these by itself, and a yes to leaving it covers them.
    ...(machine.sandbox === "none" ? written.flatMap((path) => checkOutside(path, policy)) : []),
    ...(where.in === "host" ? named.searched.flatMap((dir) => checkSearch(dir, policy)) : []),
    ...where.findings,
  ];
  if (findings.some(({ kind }) => kind === "deny")) return { findings, placement };
  for (const invocation of invocations) {
    for (const { entry = exactly(script), why } of await hazardsOf(invocation, places, machine.changes)) {
      if (!policy.allowed.commands.includes(entry)) findings.push(concern(why, "commands", entry));
    }
  }
  return { findings, placement };
}

/** The model is told to work in `$TMPDIR`, so the rules must know where that is. */
function withTempDir(script: ShellScript, tempDir = ""): ShellScript {
  const source = script.source.replace(/\$TMPDIR\b|\$\{TMPDIR(?::-\/tmp)?\}/g, tempDir);
  const isKnown = /^[\w./-]+$/.test(tempDir) && source !== script.source && !source.includes("TMPDIR");
  return isKnown ? parseShell(source) : script;
}

function place(
  script: ShellScript,
  needs: ReturnType<typeof needsOf>,
  changesConfig: boolean,
  { settings, places, allowed }: PolicyContext,
  { sandbox }: Machine,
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
