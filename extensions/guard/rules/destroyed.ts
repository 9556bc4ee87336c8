import { basename, dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { tryLstat } from "../../../lib/fs/disk-view.ts";
import { isUnder, realLocation } from "../../../lib/fs/path.ts";
import type { AnalyzedScript } from "../../../lib/shell/analysis.ts";
import { hasOption, isRecursive, operandsOf } from "../../../lib/shell/arguments.ts";
import type { Invocation } from "../../../lib/shell/invocations.ts";
import { pathsOf, writtenBy } from "../../../lib/shell/named-paths.ts";
import { literalWord, type ShellWord } from "../../../lib/shell/script.ts";
import type { Places } from "./places.ts";

const HERE = literalWord(".");
const COPIERS = ["cp", "mv", "ln", "install", "rsync"];

/** What a script is seen to delete or overwrite in the workspace, and its repository if that goes whole. */
export function destroyedBy({ invocations, allRedirects, cwd }: AnalyzedScript, { workspace, git }: Places): string[] {
  const overwritten = allRedirects
    .filter(({ kind, text }) => kind === "write" && !/^(?:\d*|&)(?:>>|<>)/.test(text))
    .flatMap(({ target, directories }) => pathsOf(target, directories, cwd).map(realLocation));
  const paths = [...overwritten, ...invocations.flatMap((each) => targetsOf(each, cwd, workspace))];
  const whole = [workspace, git?.common ?? workspace].filter((dir) => paths.some((path) => isUnder(path, dir)));
  return [...new Set([...whole, ...paths.filter((path) => isUnder(workspace, path))])].filter(tryLstat);
}

/** The words that name what `rm -r`, or a `find` with no tests, deletes with all that is in it. */
export function deletedWhole({ program, args }: Invocation): ShellWord[] {
  const tests = args.filter(({ value }) => /^-(?!delete|(?:min)?depth|type|xdev|print)/.test(value));
  if (program === "find") return findDeletes(args) && tests.length === 0 ? startsOf(args) : [];
  return program === "rm" && isRecursive(args) ? operandsOf(args).map(withoutPwd) : [];
}

function targetsOf(invocation: Invocation, cwd: string, workspace: string): string[] {
  const { program = "", args, directories } = invocation;
  /** A link is removed or replaced itself, unless a slash follows its name. */
  const entries = (words: ShellWord[]): string[] =>
    words.flatMap((word) =>
      pathsOf(withoutPwd(word), directories, cwd, false).map((path) =>
        word.value.endsWith("/") ? realLocation(path) : join(realLocation(dirname(path)), basename(path)),
      ),
    );
  const files = (paths: string[]): string[] => paths.filter((path) => !tryLstat(path)?.isDirectory());
  const contents = (words: ShellWord[]): string[] => entries(words).map(realLocation);
  const operands = operandsOf(args);

  if (program === "rm") return isRecursive(args) ? entries(operands) : files(entries(operands));
  if (program === "unlink") return files(entries(operands));
  if (program === "find") return findDeletes(args) ? found(args, entries(startsOf(args))) : [];
  if (program === "tee" && (hasOption(args, "-a") || hasOption(args, "--append"))) return [];
  if (["shred", "truncate", "tee"].includes(program)) return files(contents(operands));
  if (program === "dd") return files(contents(writtenBy(invocation)));
  if (!COPIERS.includes(program) || (program !== "rsync" && hasOption(args, "-n"))) return [];

  const [last] = writtenBy({ ...invocation, program: program === "mv" ? "cp" : program });
  const sources = entries(operands.filter((word) => word !== last));
  return contents(last ? [last] : []).flatMap((target) => {
    if (program === "rsync" && args.some(({ value }) => value.startsWith("--delete"))) return target;
    const isFolder = tryLstat(target)?.isDirectory();
    const replaced = isFolder ? files(sources.map((source) => join(target, basename(source)))) : [target];
    // The commands' /tmp goes when Pi ends.
    return program === "mv" && !isUnder(workspace, target) ? [...replaced, ...sources] : replaced;
  });
}

function withoutPwd(word: ShellWord): ShellWord {
  return /^"?\$(?:PWD|\{PWD\}|\(pwd\))"?\/?\*?$/.test(word.text) ? HERE : word;
}

function findDeletes(args: ShellWord[]): boolean {
  return args.some(
    ({ value }, at) => value === "-delete" || (value === "rm" && /^-exec/.test(args[at - 1]?.value ?? "")),
  );
}

function startsOf(args: ShellWord[]): ShellWord[] {
  const starts = args.slice(
    0,
    args.findIndex(({ value }) => /^[-(!]/.test(value)),
  );
  return starts.length > 0 ? starts.map(withoutPwd) : [HERE];
}

/** What a `find` may match. Only its tests of names are followed, and one of paths or emptiness is taken for harmless. */
function found(args: ShellWord[], starts: string[]): string[] {
  const words = args.map(({ value }) => value);
  const isNegated = (at: number): boolean => words[at - 1] === "!" || words[at - 1] === "-not";
  const valuesOf = (test: RegExp): string[] =>
    words.flatMap((word, at) => (test.test(word) && !isNegated(at) ? (words[at + 1] ?? "") : []));
  const names = valuesOf(/^-i?name$/).map((name) => `**/${name}`);
  if (names.length === 0) return valuesOf(/^-(?:i?path|i?regex|empty|xtype)$/).length > 0 ? [] : starts;
  const options = { absolute: true, dot: true, onlyFiles: false, followSymbolicLinks: false, expandDirectories: false };
  const ignore = ["**/node_modules/**", "**/.git/*/**"];
  return starts.flatMap((cwd) => globSync(names, { ...options, cwd, ignore }).map((path) => path.replace(/\/$/, "")));
}
