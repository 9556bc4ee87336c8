import { homedir } from "node:os";
import { isAbsolute, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { leadsTo } from "../fs/path.ts";
import type { AnalyzedScript } from "./analysis.ts";
import { hasOption, isRecursive, operandsOf } from "./arguments.ts";
import type { Invocation } from "./invocations.ts";
import { type Directories, literalWord, type ShellWord } from "./script.ts";

const MAX_PATH_LENGTH = 1024;
/** Their arguments are text, whatever they look like. */
const PRINTERS = ["echo", "printf"];
const WRITE_EVERY_OPERAND = ["tee", "rm", "rmdir", "mv", "touch", "mkdir", "chmod", "chown", "truncate"];
const WRITE_LAST_OPERAND = ["cp", "ln", "install", "rsync"];
const ALWAYS_RECURSIVE = ["rg", "ag", "tar", "zip", "rsync"];
const OPTIONALLY_RECURSIVE = ["grep", "egrep", "fgrep", "cp", "scp", "diff"];

/** The paths that a script spells out. A program can reach others, which only the sandbox stops. */
export interface NamedPaths {
  all: string[];
  written: string[];
  /** Folders whose whole content is read. */
  searched: string[];
}

export function namedPaths({ invocations, allRedirects, cwd }: AnalyzedScript): NamedPaths {
  const inArguments = (pick: (invocation: Invocation) => ShellWord[]): string[] =>
    invocations.flatMap((each) => pick(each).flatMap((word) => pathsOf(word, each.directories, cwd)));
  const inRedirects = (...kinds: string[]): string[] =>
    allRedirects.flatMap(({ kind, target, directories }) =>
      kinds.includes(kind) ? pathsOf(target, directories, cwd) : [],
    );
  const written = [...inRedirects("write"), ...inArguments(writtenBy)];
  return {
    all: [...new Set([...inRedirects("read", "write"), ...inArguments(usedBy)])],
    written: [...new Set(written)].filter((path) => !/^\/(?:dev|proc)\//.test(path)),
    searched: [...new Set(inArguments(searchedBy))],
  };
}

/** Where a word may lead, as it is spelled and with symlinks followed. `--file=a`, `if=a` and `@a` all name `a`. */
export function pathsOf(
  { kind, value, text }: ShellWord,
  directories: Directories,
  cwd: string,
  followLinks = true,
): string[] {
  const home = text.replaceAll('"', "").match(/^(?:[\w-]+=)?@?(?:\$HOME|\$\{HOME\}|~)(\/[^$`]*)?$/);
  if (!home && kind !== "literal" && kind !== "glob") return [];
  // The `=` or `@` may as well be part of the name.
  const spellings =
    home && kind !== "literal"
      ? [homedir() + (home[1] ?? "")]
      : [...new Set([value.replace(/^(?:[\w-]+=)?(?:@|file:\/\/)?/, ""), value])];
  return spellings.flatMap((spelling) => locate(spelling, kind === "literal", directories, cwd, followLinks));
}

function locate(
  spelling: string,
  isLiteral: boolean,
  directories: Directories,
  cwd: string,
  followLinks: boolean,
): string[] {
  if (spelling === "" || spelling.startsWith("-") || spelling.length > MAX_PATH_LENGTH) return [];
  return (directories ?? ["."]).flatMap((directory) => {
    const path = resolve(cwd, directory, spelling);
    // After a symlink, `..` is the parent of its target.
    const unresolved = isAbsolute(spelling) ? spelling : `${resolve(cwd, directory)}/${spelling}`;
    return [path, ...(isLiteral ? [] : expandGlob(path))]
      .flatMap((each) => [each, ...(followLinks ? leadsTo(each) : [])])
      .concat(spelling.includes("..") ? leadsTo(unresolved) : []);
  });
}

/** The arguments that may be paths. */
export function usedBy({ program = "", args }: Invocation): ShellWord[] {
  if (PRINTERS.includes(program) || (program === "git" && args[0]?.value === "check-ignore")) return [];
  // The value of --exclude is never opened.
  return args
    .filter((_, index) => !/^--exclude(?:-dir)?$/.test(args[index - 1]?.value ?? ""))
    .filter(({ value }) => !/^--exclude(?:-dir)?=/.test(value));
}

/** The arguments that the program writes to. */
export function writtenBy({ program = "", args }: Invocation): ShellWord[] {
  if (WRITE_EVERY_OPERAND.includes(program)) return operandsOf(args);
  const into = program === "rsync" ? -1 : args.findIndex(({ value }) => /^(?:-[a-z]*t$|--target)/.test(value));
  if (WRITE_LAST_OPERAND.includes(program) && into >= 0) {
    return args.slice(args[into]?.value.includes("=") ? into : into + 1).slice(0, 1);
  }
  if (WRITE_LAST_OPERAND.includes(program)) return operandsOf(args).slice(-1);
  if (program === "sed" && args.some(({ value }) => /^(?:-\w*i|--in)/.test(value))) return operandsOf(args).slice(1);
  return program === "dd" ? args.filter(({ value }) => value.startsWith("of=")) : [];
}

/** The folders that the program reads with everything in them. */
export function searchedBy({ program = "", args }: Invocation): ShellWord[] {
  const recurses = isRecursive(args) || (program === "cp" && hasOption(args, "-a"));
  if (!ALWAYS_RECURSIVE.includes(program) && !(recurses && OPTIONALLY_RECURSIVE.includes(program))) return [];
  const operands = operandsOf(args);
  if (WRITE_LAST_OPERAND.includes(program)) return operands.slice(0, -1);
  if (!/^(?:.?grep|rg|ag)$/.test(program)) return operands;
  return operands.length > 1 ? operands.slice(1) : [literalWord(".")];
}

/** Bash treats `**` as `*`, since globstar is off by default. */
function expandGlob(pattern: string): string[] {
  if (!/[*?[]/.test(pattern) || pattern.startsWith("/proc/")) return [];
  const options = { cwd: "/", absolute: true, onlyFiles: false, expandDirectories: false };
  return globSync(pattern.replace(/\*+/g, "*"), options).map((found) => resolve(found));
}
