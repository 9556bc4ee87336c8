import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { leadsTo, realLocation } from "../../../lib/fs/path.ts";
import type { AnalyzedScript } from "../../../lib/shell/analysis.ts";
import { hasOption, operandsOf } from "../../../lib/shell/arguments.ts";
import type { GitCall } from "../../../lib/shell/git-call.ts";
import type { Invocation } from "../../../lib/shell/invocations.ts";
import { pathsOf, searchedBy, usedBy, writtenBy } from "../../../lib/shell/named-paths.ts";
import { isReadOnlyInvocation } from "../../../lib/shell/read-only.ts";
import { READERS } from "../../../lib/shell/readers.ts";
import { cite, type Directories, literalWord, type ShellWord } from "../../../lib/shell/script.ts";
import { isDevice, type WorktreePaths } from "./worktree-paths.ts";

const COPIERS = ["cp", "rsync", "install"];
/** They act on a symlink itself, not on where it leads. */
const ACT_ON_LINKS = ["rm", "mv", "ln"];
/** They open none of the files that they are given. */
const HARMLESS = ["cd", "pushd", "test", "[", "echo", "printf", "tr", "basename", "dirname", "realpath", "readlink"];
/** The programs whose arguments are checked for `guard.blockReadEscapes`. */
const READ_FILES = [...Object.keys(READERS), ...COPIERS, "git", "find"];
const REDIRECTS_GIT = /\bGIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)=/;

/** Why the script may not run in the worktree, if it can be seen to change anything outside. */
export function checkWrites(script: AnalyzedScript, worktree: WorktreePaths): string | undefined {
  if (script.incomplete) return script.unclear;
  const { cwd, source } = script;
  const outputs = script.allRedirects.filter(({ kind, target }) => kind === "write" && !target.text.startsWith(">("));
  for (const { target, directories, text } of outputs) {
    const places = realPathsOf(target, directories, cwd);
    if (!places) return `only running ${cite(text)} would tell where it writes. Write the path out in full.`;
    const escaped = places.find((path) => !worktree.allows(path));
    if (escaped) return `${cite(text)} writes to ${escaped}, which is outside this worktree.${ifCdFails(directories)}`;
  }
  const writers = script.invocations.filter(
    (each) => !HARMLESS.includes(each.program ?? "") && !isReadOnlyInvocation(each, cwd),
  );
  const writes = outputs.filter(({ target }) => !isDevice(target.value)).length + writers.length;
  for (const each of writers) {
    const why = (each.git && checkGit(each.git, source, worktree)) ?? checkProgram(each, cwd, worktree);
    if (why) return why;
    // The link is not there yet, so where a later write leads cannot be seen.
    const linksOut = each.program === "ln" && operandsOf(each.args).some((word) => leadsOut(word, each, cwd, worktree));
    if (linksOut && writes > 1) return "this makes a link out of the worktree and writes too. Make the link by itself.";
  }
  return undefined;
}

/** The same for `guard.blockReadEscapes`: the files that input redirections and the known readers open. */
export function checkReads(
  { invocations, allRedirects, cwd }: AnalyzedScript,
  mayRead: (path: string, deep?: boolean) => boolean,
): string | undefined {
  const check = (word: ShellWord, directories: Directories, deep = false): string | undefined => {
    if (word.text.startsWith("<(")) return undefined;
    const places = realPathsOf(word, directories, cwd);
    if (!places) return `only running this would tell what ${cite(word.text)} reads. Write the path out in full.`;
    const escaped = places.find((path) => existsSync(path) && !mayRead(path, deep));
    return escaped && `${escaped} is outside this worktree, and guard.blockReadEscapes is on.`;
  };
  const readers = invocations.filter(({ program = "" }) => READ_FILES.includes(program) && !HARMLESS.includes(program));
  return [
    ...allRedirects.map(({ kind, target, directories }) => (kind === "read" ? check(target, directories) : undefined)),
    ...readers.flatMap((each) => [
      ...[literalWord("."), ...filesOf(each)].map((word) => check(word, each.directories)),
      ...searchedBy(each).map((word) => check(word, each.directories, true)),
    ]),
  ].find(Boolean);
}

function checkGit(call: GitCall, source: string, worktree: WorktreePaths): string | undefined {
  const name = cite(`git ${call.subcommand}`);
  if (!call.dirs || REDIRECTS_GIT.test(source)) return `only running ${name} would tell which checkout it changes.`;
  const escaped = call.dirs.map(realLocation).find((dir) => !worktree.allows(dir));
  if (escaped) return `${name} would run in ${escaped}, which is outside this worktree.`;
  const isOnOthers = call.subcommand === "worktree" && ["remove", "move"].includes(call.operands[0] ?? "");
  return isOnOthers ? "`git worktree` would change another checkout." : undefined;
}

function checkProgram(invocation: Invocation, cwd: string, worktree: WorktreePaths): string | undefined {
  const { program, args, directories } = invocation;
  const name = program ? cite(program) : "this command";
  const isLink = program === "ln" && (hasOption(args, "-s") || hasOption(args, "--symbolic"));
  const written = program === "ln" && operandsOf(args).length === 1 ? [] : writtenBy(invocation);
  for (const word of written) {
    const followLinks =
      !ACT_ON_LINKS.includes(program ?? "") || word.value.endsWith("/") || (program !== "rm" && word === args.at(-1));
    const places = realPathsOf(word, directories, cwd, followLinks);
    if (!places && word.kind === "literal")
      return `only running this would tell where ${name} finds ${cite(word.text)}.`;
    const escaped = places?.find((path) => !(program === "rm" ? worktree.allowsTree(path) : worktree.allows(path)));
    if (escaped) return `${name} would change ${escaped}, which is outside this worktree.${ifCdFails(directories)}`;
  }
  if (COPIERS.includes(program ?? "") || isLink) return undefined;

  // An unknown program may write anywhere that it is pointed, so it may neither run in another checkout nor name one.
  const runsIn = (directories ?? []).map((dir) => realLocation(resolve(cwd, dir)));
  const named = usedBy(invocation).flatMap((word) => realPathsOf(word, directories, cwd, false) ?? []);
  const foreign = [...runsIn, ...named].find((path) => worktree.isInOtherCheckout(path));
  return (
    foreign && `${name} could change ${foreign}, which is outside this worktree. Only read-only commands may go there.`
  );
}

/** Everywhere that a word may lead, or nothing if only running would tell. */
function realPathsOf(word: ShellWord, directories: Directories, cwd: string, followLinks = true): string[] | undefined {
  if (word.kind === "literal" && isDevice(word.value)) return [word.value];
  const isHome = /^"?(?:\$HOME|\$\{HOME\})/.test(word.text);
  if (!directories && !isAbsolute(word.value) && !isHome) return undefined;
  const spelled = { ...word, value: word.kind === "literal" ? word.value.replace(/^(?=-[^-=]*$)/, "./") : word.value };
  const paths = pathsOf(spelled, directories, cwd, followLinks);
  if (paths.length === 0) return word.kind === "literal" ? [] : undefined;
  return paths.flatMap((path) =>
    followLinks ? leadsTo(path) : leadsTo(dirname(path)).map((dir) => join(dir, basename(path))),
  );
}

function leadsOut(word: ShellWord, { directories }: Invocation, cwd: string, worktree: WorktreePaths): boolean {
  return (
    word.value.includes("..") ||
    (realPathsOf(word, directories, cwd)?.some((path) => !worktree.allowsTree(path)) ?? true)
  );
}

/** The files that a reader opens. The first operand of grep, rg or sed is a pattern or a script. */
function filesOf(invocation: Invocation): ShellWord[] {
  const operands = usedBy(invocation).filter(({ value }) => !/^-[^=]*$/.test(value));
  const takesText =
    /^(?:.?grep|rg|sed)$/.test(invocation.program ?? "") &&
    !hasOption(invocation.args, "-f") &&
    !hasOption(invocation.args, "--files");
  return operands.filter(
    ({ value }, at) => !(takesText && at === 0) && !(value === "/" && invocation.program === "cut"),
  );
}

function ifCdFails(directories: Directories): string {
  return (directories?.length ?? 0) > 1 ? " A cd before it can fail, unless && follows that." : "";
}
