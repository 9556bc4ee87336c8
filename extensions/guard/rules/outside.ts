import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { contains } from "../../../lib/fs/path.ts";
import type { AnalyzedScript } from "../../../lib/shell/analysis.ts";
import { operandsOf } from "../../../lib/shell/arguments.ts";
import type { ShellCommand, ShellScript } from "../../../lib/shell/script.ts";
import type { Places } from "./places.ts";
import { permits } from "./prefix.ts";

/**
 * The model asks to leave the sandbox with a comment on the first line. Unlike a parameter, that adds nothing to the
 * tool's definition: the output of a blocked command explains it.
 */
export const OUTSIDE = "# outside-sandbox:";
export const UNGUARDED = "# unguarded:";
const MARK = /^\s*#\s*(outside[- ]sandbox|unguarded)\b.*(?:\n|$)/i;

/** Their daemon can do anything that the person can, so reaching it is leaving the sandbox. */
const DAEMON_CLIENTS = ["docker", "docker-compose", "podman"];
const WITH_LOGIN = ["git", "gh", "kubectl"];
/** What may follow a permitted command, as in `| tail -5`. None of these can name a file. */
const HARMLESS_COMMAND = /^(?:true|echo(?: [^$`*?[]*)?|sleep [\d.]+|(?:head|tail)(?: -n ?\d+| -\d+)?)$/;
/** With any other option, or an address in place of a remote's name, a push can be made to run a program. */
const PLAIN_PUSH =
  /^(?:-[uqvnfd]+|--(?:set-upstream|tags|follow-tags|dry-run|quiet|verbose|no-verify|force|force-with-lease|delete|all|atomic)|[+:]?\w[\w./-]*(?::\w[\w./-]*)?)$/;

/** Beyond the sandbox: "outside" is the machine's network and files, and "unguarded" its credentials as well. */
export type Access = "outside" | "unguarded";

export function accessNeeded(
  { source, invocations, gitCalls }: AnalyzedScript,
  isWritable: (path: string) => boolean,
): Access | undefined {
  const mark = source.match(MARK)?.[1]?.toLowerCase();
  if (mark === "unguarded") return "unguarded";
  const worktrees = gitCalls.flatMap(({ subcommand, operands, dirs = [] }) =>
    subcommand === "worktree" ? operands.flatMap((path) => dirs.map((dir) => resolve(dir, path))) : [],
  );
  return mark ||
    !worktrees.every(isWritable) ||
    invocations.some(({ program }) => DAEMON_CLIENTS.includes(program ?? ""))
    ? "outside"
    : undefined;
}

/** Whether `entries` cover all that the script does: word for word, or each of its commands by prefix. */
export function isPermitted(script: ShellScript, entries: readonly string[], places: Places): boolean {
  if (entries.includes(exactEntry(script))) return true;
  const isCovered = (command: ShellCommand): boolean =>
    entries.some((entry) => permits(entry, command)) && !isImpersonated(command, places);
  return mainCommands(script, places)?.every(isCovered) ?? false;
}

/** A yes to `docker compose` is no yes to a `docker` that a command has put in `node_modules/.bin`. */
function isImpersonated({ name }: ShellCommand, places: Places): boolean {
  const program = name?.value ?? "";
  if (program.includes("/")) return false;
  const first = (process.env.PATH ?? "")
    .split(delimiter)
    .map((dir) => resolve(places.cwd, dir, program))
    .find((path) => existsSync(path));
  return (
    first !== undefined &&
    DAEMON_CLIENTS.concat(WITH_LOGIN).includes(program) &&
    places.writable.some((dir) => contains(dir, first))
  );
}

/** What an approval adds to `guard.allow`: prefixes such as `git push` where that is safe, or else the whole script. */
export function entriesFor(script: ShellScript, places: Places): string[] {
  const prefixes = mainCommands(script, places)?.map(prefixEntry);
  return prefixes?.every((prefix) => prefix !== undefined) ? [...new Set(prefixes)] : [exactEntry(script)];
}

export function exactEntry({ source }: ShellScript): string {
  return source.replace(MARK, "").trim();
}

function prefixEntry(command: ShellCommand): string | undefined {
  const [first, second] = command.args.map(({ value }) => value);
  const program = command.name?.value ?? "";
  const isScript = /^(?:npm|pnpm|yarn|bun)$/.test(program) && first === "run";
  const hasSubcommands =
    /^(?:git|gh|npm|pnpm|yarn|bun|cargo|go|make|kubectl)$/.test(program) || DAEMON_CLIENTS.includes(program);
  const entry = [program, first, ...(isScript ? [second] : [])].join(" ");
  return hasSubcommands && /^\w[\w-]*( \w[\w:-]*)+$/.test(entry) && permits(entry, command) ? entry : undefined;
}

/**
 * The commands that each need an entry, or nothing if no prefix can cover the script, as when it redirects to a file.
 * A `cd` elsewhere needs one too, since programs find other config there.
 */
function mainCommands(script: ShellScript, { cwd, workspace }: Places): ShellCommand[] | undefined {
  const redirectsAway = script.redirects.some(
    ({ kind, target }) => kind !== "duplicate" && target.text !== "/dev/null",
  );
  if (script.unclear || redirectsAway) return undefined;
  const main = script.commands.filter((command) => {
    const { name, args, assignments } = command;
    const words = [name, ...args];
    if (assignments.length > 0 || words.some((word) => word?.kind !== "literal")) return true;
    const staysInPlace =
      name?.value === "cd" && args.length === 1 && [cwd, workspace].includes(resolve(cwd, args[0]?.value ?? ""));
    return !staysInPlace && !HARMLESS_COMMAND.test(words.map((word) => word?.value).join(" "));
  });
  return main.length > 0 && !main.some((command) => isUnsafePush(command, cwd)) ? main : undefined;
}

function isUnsafePush({ name, args }: ShellCommand, cwd: string): boolean {
  if (name?.value !== "git" || args[0]?.value !== "push") return false;
  const remote = operandsOf(args)[1]?.value;
  // A folder of that name would be pushed to, and its hooks would run.
  const isPath =
    remote !== undefined && (/[/:]/.test(remote) || ["", ".git"].some((end) => existsSync(resolve(cwd, remote + end))));
  return isPath || args.some(({ kind, value }) => kind !== "literal" || !PLAIN_PUSH.test(value));
}
