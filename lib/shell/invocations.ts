import { basename, isAbsolute } from "node:path";
import { parseShell } from "./parse.ts";
import type { Directories, ShellRedirect, ShellScript, ShellWord } from "./script.ts";

/** One program that a script starts, itself or through a wrapper. */
export interface Invocation {
  /** Its base name, or nothing where only running the script would tell. */
  program: string | undefined;
  args: ShellWord[];
  directories: Directories;
}

export interface Unwrapped {
  invocations: Invocation[];
  redirects: ShellRedirect[];
}

const MAX_DEPTH = 8;
const MAX_INVOCATIONS = 2000;
const SHELLS = ["sh", "bash", "dash", "zsh", "ksh", "ash", "fish"];
/** Programs that run their arguments. A number says how many operands come before the command. */
const WRAPPERS = new Map<string | undefined, number>([
  ...["env", "command", "builtin", "exec", "time", "nohup", "nice", "ionice", "setsid", "stdbuf", "sudo", "doas"]
    .concat(["xargs", "watch", "busybox", "strace", "unbuffer", "caffeinate", "npx", "pnpx", "bunx", "uvx"])
    .map((name): [string, number] => [name, 0]),
  ...["timeout", "flock", "chroot", "taskset", "chrt"].map((name): [string, number] => [name, 1]),
]);
/** Package managers, which are wrappers after one of these words. */
const RUNNERS = ["npm", "pnpm", "yarn", "bun", "uv", "poetry", "pipenv", "bundle", "conda"];
const RUN_WORDS = ["exec", "x", "dlx", "run"];
const ANYTHING: ShellWord = { kind: "split", value: "", text: "" };

/** Everything that `script` is seen to run. Where a wrapper's options leave doubt, every reading is listed. */
export function unwrap(script: ShellScript): Unwrapped {
  const found: Unwrapped = { invocations: [], redirects: [] };
  const unknown = (): void =>
    void found.invocations.push({ program: undefined, args: [ANYTHING], directories: undefined });

  const addScript = ({ commands, redirects, cutShort }: ShellScript, start: Directories, depth: number): void => {
    if (cutShort) unknown();
    found.redirects.push(...redirects.map((each) => ({ ...each, directories: from(start, each.directories) })));
    for (const { name, args, directories } of commands) if (name) add([name, ...args], from(start, directories), depth);
  };

  const add = ([name, ...args]: ShellWord[], directories: Directories, depth: number): void => {
    if (!name) return;
    if (name.kind === "split" || depth > MAX_DEPTH || found.invocations.length > MAX_INVOCATIONS) {
      unknown();
      return;
    }
    const program = name.kind === "literal" ? basename(name.value) : undefined;
    found.invocations.push({ program, args, directories });
    for (const words of wrapped(program, args)) add(words, directories, depth + 1);
    for (const words of scriptsIn(program, args)) {
      if (words.some(({ kind }) => kind !== "literal")) unknown();
      else addScript(parseShell(words.map(({ value }) => value).join(" ")), directories, depth + 1);
    }
  };

  addScript(script, ["."], 0);
  return found;
}

/** The places in `args` where the first operand may stand: any option may take the next word as its value. */
export function operandStarts(args: ShellWord[]): number[] {
  const starts: number[] = [];
  for (const [index, { value }] of args.entries()) {
    if (/^[-+]|^\w+=/.test(value)) continue;
    starts.push(index);
    if (!/^-[^=]*$/.test(args[index - 1]?.value ?? "") || args[index - 1]?.value === "--") break;
  }
  return starts;
}

/** `-rf` is found in `-fr` and in `-r -f`, and `--force` in its abbreviation. */
export function hasOption(args: ShellWord[], option: string, guess = false): boolean {
  if (guess && args.some((arg) => mayBe(arg, option))) return true;
  const given = args.map(({ value }) => value.split(option.includes("=") ? "\0" : "=")[0] ?? "");
  if (option.startsWith("--")) return given.some((word) => word.length > 3 && option.startsWith(word));
  const letters = given.filter((word) => /^-\w+$/.test(word)).join("");
  return given.includes(option) || [...option].every((letter) => letters.includes(letter));
}

/** Whether only running the script would tell if this is `word`. */
export function mayBe({ kind, value }: ShellWord, word: string): boolean {
  return kind !== "literal" && word.startsWith(kind === "glob" ? value.replace(/[*?[].*/s, "") : value);
}

function wrapped(program: string | undefined, args: ShellWord[]): ShellWord[][] {
  const operands = (words: ShellWord[]): ShellWord[][] => operandStarts(words).map((start) => words.slice(start));
  if (program === "find") {
    return args.flatMap(({ value }, index) => (/^-(?:exec|ok)(?:dir)?$/.test(value) ? [args.slice(index + 1)] : []));
  }
  // These only say where a program is.
  if (program === "command" && /^-[vV]$/.test(args[0]?.value ?? "")) return [];
  if (RUNNERS.includes(program ?? "")) {
    return operands(args).flatMap(([word, ...rest]) => (RUN_WORDS.includes(word?.value ?? "") ? operands(rest) : []));
  }
  const skipped = WRAPPERS.get(program);
  if (skipped === undefined) return [];
  const commands = skipped === 0 ? operands(args) : operands(args).flatMap((words) => operands(words.slice(1)));
  return program === "xargs" ? commands.map((words) => [...words, ANYTHING]) : commands;
}

/** The words that the program takes as shell code. */
function scriptsIn(program: string | undefined, args: ShellWord[]): ShellWord[][] {
  const after = (option: RegExp): ShellWord[][] => {
    const index = args.findIndex(({ value }) => option.test(value));
    const rest = index < 0 ? [] : args.slice(index + 1);
    return operandStarts(rest).map((start) => rest.slice(start, start + 1));
  };
  if (program === "eval") return [args];
  if (program === "trap") return [args.slice(0, 1)];
  if (program === "watch") return operandStarts(args).map((start) => args.slice(start));
  if (program === "env") return after(/^(?:-\w*S|--split-string)$/);
  if (["su", "flock", "script", "npx"].includes(program ?? "")) return after(/^(?:-\w*c|--command|--call)$/);
  if (!SHELLS.includes(program ?? "")) return [];
  const given = after(/^-\w*c\w*$/);
  const readsInput = args.every(({ value }) => /^-(?!-(?:version|help))/.test(value)) || args[0]?.value === "-s";
  return given.length === 0 && readsInput ? [[ANYTHING]] : given;
}

function from(outer: Directories, inner: Directories): Directories {
  return outer && inner?.flatMap((dir) => (isAbsolute(dir) ? dir : outer.map((start) => `${start}/${dir}`)));
}
