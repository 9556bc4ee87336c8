import type { AnalyzedScript } from "./analysis.ts";
import { checkFind } from "./find.ts";
import { globCheck } from "./globs.ts";
import { hardenGit, type Insertion } from "./harden-git.ts";
import type { Invocation } from "./invocations.ts";
import { lookUp, parseCall } from "./options.ts";
import { checkNotEndless, INERT, READERS } from "./readers.ts";
import { cite, literalWord, type ShellCommand, type ShellRedirect } from "./script.ts";

/** "git" allows read-only git alone. */
export type ReadOnlyShell = "readers" | "git";

/** `command` is what to run in place of the source: the same, with git hardened. */
export type ReadOnlyResult = { ok: true; command: string } | { ok: false; reason: string };

const LOCALE = /^(?:C|POSIX|\w+\.utf-?8)$/i;

/** The variables that may be set for one command. Most others can name a program or a file to write. */
const VARIABLES: Readonly<Record<string, RegExp>> = {
  LANG: LOCALE,
  LC_ALL: LOCALE,
  LC_COLLATE: LOCALE,
  LC_CTYPE: LOCALE,
  TZ: /^[\w/+-]*$/,
  COLUMNS: /^\d+$/,
  NO_COLOR: /^\w*$/,
  PAGER: /^(?:cat)?$/,
  GIT_PAGER: /^(?:cat)?$/,
  GIT_OPTIONAL_LOCKS: /^0$/,
};

const SINKS = ["/dev/null", "/dev/stdout", "/dev/stderr"];
const IN_BACKGROUND = "`&` leaves a command running in the background. Join commands with ; or && instead.";
const PROGRAMS =
  "ls, cat, head, tail, wc, grep, rg, find, sort, uniq, cut, tr, pwd, echo, stat, file, du, diff, cd, sed";

/** Allows a script only if every command and redirection in it is known to change nothing. */
export function checkReadOnly(script: AnalyzedScript, allow: ReadOnlyShell): ReadOnlyResult {
  const reason =
    script.unclear ??
    (script.background ? IN_BACKGROUND : undefined) ??
    script.redirects.map(checkRedirect).find(Boolean);
  if (reason) return { ok: false, reason };
  const insertions: Insertion[] = [];
  for (const command of script.commands) {
    const result = checkCommand(command, allow, script.cwd);
    if (typeof result === "string") return { ok: false, reason: result };
    insertions.push(...result);
  }
  const command = insertions
    .sort((one, other) => other.at - one.at)
    .reduce((source, { at, text }) => source.slice(0, at) + text + source.slice(at), script.source);
  return { ok: true, command };
}

/** The same for one command of a script, without its redirections. */
export function isReadOnlyCommand(command: ShellCommand, cwd: string): boolean {
  return typeof checkCommand(command, "readers", cwd) !== "string";
}

/** The same for a program however it is started, whatever its path, wrappers and variables. */
export function isReadOnlyInvocation({ program = "", args, directories }: Invocation, cwd: string): boolean {
  // Git is refused unless its name has a place at which to insert options.
  const name = { ...literalWord(program), span: { start: 0, end: 0 } };
  return isReadOnlyCommand({ name, args, assignments: [], directories }, cwd);
}

function checkRedirect({ kind, descriptor, target, text }: ShellRedirect): string | undefined {
  if (kind === "write") {
    if (target.kind === "literal" && SINKS.includes(target.value)) return undefined;
    return `${cite(text)} writes to a file. Let the command print its output, or send it to /dev/null.`;
  }
  // Once a file is open as descriptor 1, even for reading, `>/dev/stdout` truncates it.
  if (kind === "read" ? descriptor !== 0 : !["1", "2", "-"].includes(target.value)) {
    return `${cite(text)} rewires a file descriptor. Keep to < file, 2>&1 and 2>/dev/null.`;
  }
  if (target.kind === "unknown" || target.kind === "split" || /^\/dev\/(?:tcp|udp)\//.test(target.value)) {
    return `${cite(text)} could open a network connection. Name a file instead.`;
  }
  return checkNotEndless(target);
}

function checkAssignments({ name, assignments }: ShellCommand): string | undefined {
  const unsafe = assignments.find(
    (each) => !name || each.value.kind !== "literal" || !lookUp(VARIABLES, each.name)?.test(each.value.value),
  );
  return (
    unsafe && `Setting ${cite(unsafe.name)} could change what a command does. Leave it out and write values in place.`
  );
}

/** The reason to refuse the command, or else what to insert into it. */
function checkCommand(command: ShellCommand, allow: ReadOnlyShell, cwd: string): Insertion[] | string {
  const { name, args, directories } = command;
  const refusal = checkAssignments(command);
  if (refusal || !name) return refusal ?? [];
  const program = name.kind === "literal" ? name.value.replace(/^(?:\/usr)?\/bin\/(?!cd$)/, "") : "";
  const globs = globCheck(directories, cwd);
  if (program === "git") return hardenGit(name, args, globs);
  if (allow === "git") {
    return `${cite(name.text)} is not git, and only read-only git may run here. Use git alone, or the read, grep, find and ls tools.`;
  }
  if (INERT.includes(program)) return [];
  if (program === "find") return checkFind(args, globs) ?? [];
  const usage = lookUp(READERS, program);
  if (!usage) return `${cite(name.text)} is not among the read-only programs. Use ${PROGRAMS} or git.`;
  const call = parseCall(program, usage, args, globs);
  return typeof call === "string" ? call : [];
}
