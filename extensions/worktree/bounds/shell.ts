import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { realLocation } from "../../../lib/fs/path.ts";
import { gitCall } from "../../../lib/shell/git-call.ts";
import { hasOption, type Invocation, type Unwrapped, unwrap } from "../../../lib/shell/invocations.ts";
import { operandsOf, pathsOf, searchedBy, usedBy, writtenBy } from "../../../lib/shell/named-paths.ts";
import { checkReadOnly } from "../../../lib/shell/read-only.ts";
import { READERS } from "../../../lib/shell/readers.ts";
import { cite, type Directories, type ShellScript, type ShellWord } from "../../../lib/shell/script.ts";
import { type Bounds, isDevice } from "./bounds.ts";
import { withKnownValues } from "./known-values.ts";

const COPIERS = ["cp", "rsync", "install"];
/** They act on a symlink itself, not on where it leads. */
const ON_LINKS = ["rm", "mv", "ln"];
/** They open no file that they are given. */
const HARMLESS = ["cd", "pushd", "test", "[", "echo", "printf", "tr", "basename", "dirname", "realpath", "readlink"];
const REDIRECTS_GIT = /\bGIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)=/;

export interface Script extends Unwrapped {
  source: string;
  /** Why its lists are incomplete. */
  cutShort: string | undefined;
}

export function readScript(given: ShellScript, cwd: string, { top }: Bounds): Script {
  const script = withKnownValues(given, cwd, top);
  return { ...unwrap(script), source: script.source, cutShort: script.cutShort ? script.unclear : undefined };
}

/** Why the script may not run in the worktree, if it can be seen to change anything outside. */
export function checkWrites(script: Script, cwd: string, bounds: Bounds): string | undefined {
  if (script.cutShort) return script.cutShort;
  const outputs = script.redirects.filter(({ kind, target }) => kind === "write" && !target.text.startsWith(">("));
  for (const { target, directories, text } of outputs) {
    const places = placesOf(target, directories, cwd);
    if (!places) return `only running ${cite(text)} would tell where it writes. Write the path out in full.`;
    const escaped = places.find((path) => !bounds.holds(path));
    if (escaped) return `${cite(text)} writes to ${escaped}, which is outside this worktree.${ifCdFails(directories)}`;
  }
  const acting = script.invocations.filter((each) => !HARMLESS.includes(each.program ?? "") && !isReader(each, cwd));
  const writes = outputs.filter(({ target }) => !isDevice(target.value)).length + acting.length;
  for (const each of acting) {
    const why = checkGit(each, script, cwd, bounds) ?? checkProgram(each, cwd, bounds);
    if (why) return why;
    // The link is not there yet, so where a later write leads cannot be seen.
    const linksOut = each.program === "ln" && operandsOf(each.args).some((word) => leadsOut(word, each, cwd, bounds));
    if (linksOut && writes > 1) return "this makes a link out of the worktree and writes too. Make the link by itself.";
  }
  return undefined;
}

/** The same for `guard.blockReadEscapes`: the files that input redirections and the known readers open. */
export function checkReads(
  script: Script,
  cwd: string,
  mayRead: (path: string, deep?: boolean) => boolean,
): string | undefined {
  const check = (word: ShellWord, directories: Directories, deep = false): string | undefined => {
    if (word.text.startsWith("<(")) return undefined;
    const places = placesOf(word, directories, cwd);
    const escaped = places?.find((path) => existsSync(path) && !mayRead(path, deep));
    if (escaped) return `${escaped} is outside this worktree, and guard.blockReadEscapes is on.`;
    return places
      ? undefined
      : `only running this would tell what ${cite(word.text)} reads. Write the path out in full.`;
  };
  const here: ShellWord = { kind: "literal", value: ".", text: "." };
  const readers = script.invocations.filter(
    (each) =>
      !HARMLESS.includes(each.program ?? "") && (COPIERS.includes(each.program ?? "") || isReader(each, cwd, true)),
  );
  return [
    ...script.redirects.map(({ kind, target, directories }) =>
      kind === "read" ? check(target, directories) : undefined,
    ),
    ...readers.flatMap((each) => [
      ...[here, ...filesOf(each)].map((word) => check(word, each.directories)),
      ...searchedBy(each).map((word) => check(word, each.directories, true)),
    ]),
  ].find(Boolean);
}

function checkGit(invocation: Invocation, { source }: Script, cwd: string, bounds: Bounds): string | undefined {
  const call = gitCall(invocation, cwd);
  if (!call) return undefined;
  const name = cite(`git ${call.subcommand}`);
  if (!call.dirs || REDIRECTS_GIT.test(source)) return `only running ${name} would tell which checkout it changes.`;
  const escaped = call.dirs.map(realLocation).find((dir) => !bounds.holds(dir));
  if (escaped) return `${name} would run in ${escaped}, which is outside this worktree.`;
  const isOnOthers = call.subcommand === "worktree" && ["remove", "move"].includes(call.operands[0] ?? "");
  return isOnOthers ? "`git worktree` would change another checkout." : undefined;
}

function checkProgram(invocation: Invocation, cwd: string, bounds: Bounds): string | undefined {
  const { program, args, directories } = invocation;
  const name = program ? cite(program) : "this command";
  const isLink = program === "ln" && (hasOption(args, "-s") || hasOption(args, "--symbolic"));
  const written = program === "ln" && operandsOf(args).length === 1 ? [] : writtenBy(invocation);
  for (const word of written) {
    const follows =
      !ON_LINKS.includes(program ?? "") || word.value.endsWith("/") || (program !== "rm" && word === args.at(-1));
    const places = placesOf(word, directories, cwd, follows);
    if (!places && word.kind === "literal")
      return `only running this would tell where ${name} finds ${cite(word.text)}.`;
    const escaped = places?.find((path) => !(program === "rm" ? bounds.holdsAll(path) : bounds.holds(path)));
    if (escaped) return `${name} would change ${escaped}, which is outside this worktree.${ifCdFails(directories)}`;
  }
  if (COPIERS.includes(program ?? "") || isLink) return undefined;

  // What an unknown program does with a folder cannot be told, so another checkout is not given to one.
  const runsIn = (directories ?? []).map((dir) => realLocation(resolve(cwd, dir)));
  const named = usedBy(invocation).flatMap((word) => placesOf(word, directories, cwd, false) ?? []);
  const foreign = [...runsIn, ...named].find((path) => bounds.isOthers(path));
  return (
    foreign && `${name} could change ${foreign}, which is outside this worktree. Only read-only commands may go there.`
  );
}

/** Everywhere that a word may lead, or nothing if only running would tell. */
function placesOf(word: ShellWord, directories: Directories, cwd: string, follows = true): string[] | undefined {
  if (word.kind === "literal" && isDevice(word.value)) return [word.value];
  const isHome = /^"?(?:\$HOME|\$\{HOME\})/.test(word.text);
  if (!directories && !isAbsolute(word.value) && !isHome) return undefined;
  const spelled = { ...word, value: word.kind === "literal" ? word.value.replace(/^(?=-[^-=]*$)/, "./") : word.value };
  const paths = pathsOf(spelled, directories, cwd, follows);
  if (paths.length === 0) return word.kind === "literal" ? [] : undefined;
  return paths.flatMap((path) => {
    try {
      return follows ? realLocation(path) : join(realLocation(dirname(path)), basename(path));
    } catch {
      // No path at all, such as a long message.
      return [];
    }
  });
}

function leadsOut(word: ShellWord, { directories }: Invocation, cwd: string, bounds: Bounds): boolean {
  return (
    word.value.includes("..") || (placesOf(word, directories, cwd)?.some((path) => !bounds.holdsAll(path)) ?? true)
  );
}

/** A pattern or a script, which comes first, is no file. */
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

/** By plan mode's table. `anyUse` asks about the program, whatever its arguments. */
function isReader({ program, args, directories }: Invocation, cwd: string, anyUse = false): boolean {
  if (!program) return false;
  if (anyUse && ["git", "find", "sed"].includes(program)) return true;
  const name: ShellWord = { kind: "literal", value: program, text: program, span: { start: 0, end: 0 } };
  const commands = [{ name, args, assignments: [], directories }];
  const script = { source: "", commands, redirects: [], background: false, unclear: undefined, cutShort: false };
  return anyUse ? Object.hasOwn(READERS, program) : checkReadOnly(script, { allow: "readers", cwd }).ok;
}

function ifCdFails(directories: Directories): string {
  return (directories?.length ?? 0) > 1 ? " A cd before it can fail, unless && follows that." : "";
}
