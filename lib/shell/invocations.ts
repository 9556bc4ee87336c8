import { basename, isAbsolute } from "node:path";
import { operandStarts } from "./arguments.ts";
import { type GitCall, gitCall } from "./git-call.ts";
import { parseShell } from "./parse.ts";
import type { Directories, ShellRedirect, ShellScript, ShellWord } from "./script.ts";

/** One program that a script starts, itself or through a wrapper. */
export interface Invocation {
  /** Its base name, or nothing where only running the script would tell. */
  program: string | undefined;
  args: ShellWord[];
  directories: Directories;
  /** Present if the program is git. */
  git?: GitCall;
}

export interface Unwrapped {
  invocations: Invocation[];
  redirects: ShellRedirect[];
}

const MAX_DEPTH = 8;
const MAX_INVOCATIONS = 2000;
const SHELLS = ["sh", "bash", "dash", "zsh", "ksh", "ash", "fish"];
/** Programs that run their arguments as a command. */
const WRAPPERS = `env command builtin exec time nohup nice ionice setsid stdbuf sudo doas xargs watch busybox strace
  unbuffer caffeinate npx pnpx bunx uvx`.split(/\s+/);
/** The same, but one operand comes first, as in `timeout 5 make`. */
const WRAPPERS_WITH_OPERAND = ["timeout", "flock", "chroot", "taskset", "chrt"];
/** Package managers, which are wrappers after one of these words. */
const RUNNERS = ["npm", "pnpm", "yarn", "bun", "uv", "poetry", "pipenv", "bundle", "conda"];
const RUN_WORDS = ["exec", "x", "dlx", "run"];
const ANY_WORDS: ShellWord = { kind: "split", value: "", text: "" };

/** Everything that `script` is seen to run. Where a wrapper's options leave doubt, every reading is listed. */
export function unwrap(script: ShellScript, cwd: string): Unwrapped {
  const found: Unwrapped = { invocations: [], redirects: [] };
  const addUnknown = (): void =>
    void found.invocations.push({ program: undefined, args: [ANY_WORDS], directories: undefined });

  const addScript = ({ commands, redirects, incomplete }: ShellScript, start: Directories, depth: number): void => {
    if (incomplete) addUnknown();
    found.redirects.push(
      ...redirects.map((each) => ({ ...each, directories: joinDirectories(start, each.directories) })),
    );
    for (const { name, args, directories } of commands)
      if (name) add([name, ...args], joinDirectories(start, directories), depth);
  };

  const add = ([name, ...args]: ShellWord[], directories: Directories, depth: number): void => {
    if (!name) return;
    if (name.kind === "split" || depth > MAX_DEPTH || found.invocations.length > MAX_INVOCATIONS) {
      addUnknown();
      return;
    }
    const program = name.kind === "literal" ? basename(name.value) : undefined;
    const git = program === "git" ? gitCall(args, directories, cwd) : undefined;
    found.invocations.push({ program, args, directories, git });
    if (program === undefined) return;
    for (const words of wrappedCommands(program, args)) add(words, directories, depth + 1);
    for (const words of scriptsIn(program, args)) {
      if (words.some(({ kind }) => kind !== "literal")) addUnknown();
      else addScript(parseShell(words.map(({ value }) => value).join(" ")), directories, depth + 1);
    }
  };

  addScript(script, ["."], 0);
  return found;
}

/** The commands that the program may run, each as its words. */
function wrappedCommands(program: string, args: ShellWord[]): ShellWord[][] {
  const operands = (words: ShellWord[]): ShellWord[][] => operandStarts(words).map((start) => words.slice(start));
  if (program === "find") {
    return args.flatMap(({ value }, index) => (/^-(?:exec|ok)(?:dir)?$/.test(value) ? [args.slice(index + 1)] : []));
  }
  // `command -v` only prints where a program is.
  if (program === "command" && /^-[vV]$/.test(args[0]?.value ?? "")) return [];
  if (RUNNERS.includes(program)) {
    return operands(args).flatMap(([word, ...rest]) => (RUN_WORDS.includes(word?.value ?? "") ? operands(rest) : []));
  }
  if (WRAPPERS_WITH_OPERAND.includes(program)) return operands(args).flatMap((words) => operands(words.slice(1)));
  const commands = WRAPPERS.includes(program) ? operands(args) : [];
  return program === "xargs" ? commands.map((words) => [...words, ANY_WORDS]) : commands;
}

/** The words that the program takes as shell code. */
function scriptsIn(program: string, args: ShellWord[]): ShellWord[][] {
  const after = (option: RegExp): ShellWord[][] => {
    const index = args.findIndex(({ value }) => option.test(value));
    const rest = index < 0 ? [] : args.slice(index + 1);
    return operandStarts(rest).map((start) => rest.slice(start, start + 1));
  };
  if (program === "eval") return [args];
  if (program === "trap") return [args.slice(0, 1)];
  if (program === "watch") return operandStarts(args).map((start) => args.slice(start));
  if (program === "env") return after(/^(?:-\w*S|--split-string)$/);
  if (["su", "flock", "script", "npx"].includes(program)) return after(/^(?:-\w*c|--command|--call)$/);
  if (!SHELLS.includes(program)) return [];
  const scripts = after(/^-\w*c\w*$/);
  const readsInput = args.every(({ value }) => /^-(?!-(?:version|help))/.test(value)) || args[0]?.value === "-s";
  return scripts.length === 0 && readsInput ? [[ANY_WORDS]] : scripts;
}

function joinDirectories(outer: Directories, inner: Directories): Directories {
  return outer && inner?.flatMap((dir) => (isAbsolute(dir) ? dir : outer.map((start) => `${start}/${dir}`)));
}
