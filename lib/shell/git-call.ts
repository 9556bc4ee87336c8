import { resolve } from "node:path";
import { hasOption, operandsOf } from "./arguments.ts";
import type { Directories, ShellWord } from "./script.ts";

/** Every option of git itself that may take the next word, which must not be mistaken for the subcommand. */
const GLOBALS_WITH_VALUE = [
  "-C",
  "-c",
  "--git-dir",
  "--work-tree",
  "--namespace",
  "--config-env",
  "--attr-source",
  "--shallow-file",
  "--super-prefix",
];

/** `git <globals> <subcommand> <args>` */
interface GitCommandLine {
  globals: { option: ShellWord; value: ShellWord | undefined }[];
  subcommand: ShellWord | undefined;
  args: ShellWord[];
}

export interface GitCall {
  subcommand: string;
  args: string[];
  operands: string[];
  /** The absolute directories that it may run in, or nothing if that cannot be told. */
  dirs: string[] | undefined;
  /** Whether the subcommand has any of these options. */
  has(...options: string[]): boolean;
}

/** Splits git's arguments at the subcommand. Like git, it does not take `-PC dir` for `-P -C dir`. */
export function parseGit(words: ShellWord[]): GitCommandLine {
  const globals: GitCommandLine["globals"] = [];
  const rest = words.values();
  for (const word of rest) {
    if (!word.value.startsWith("-")) return { globals, subcommand: word, args: [...rest] };
    globals.push({ option: word, value: GLOBALS_WITH_VALUE.includes(word.value) ? rest.next().value : undefined });
  }
  return { globals, subcommand: undefined, args: [] };
}

export function gitCall(words: ShellWord[], directories: Directories, cwd: string): GitCall {
  const { globals, subcommand, args } = parseGit(words);
  let dirs = directories?.map((directory) => resolve(cwd, directory));
  for (const { option, value } of globals) {
    if (/^--(?:git-dir|work-tree)/.test(option.value)) dirs = undefined;
    if (option.value !== "-C") continue;
    dirs = value?.kind === "literal" ? dirs?.map((dir) => resolve(dir, value.value)) : undefined;
  }
  return {
    subcommand: subcommand?.value ?? "",
    args: args.map(({ value }) => value),
    operands: operandsOf(args).map(({ value }) => value),
    dirs,
    has: (...options) => options.some((option) => hasOption(args, option)),
  };
}

/** Which of git's config files the call is meant to change, if any. */
export function configChanged({ subcommand, operands, has }: GitCall): "local" | "global" | undefined {
  const [first = ""] = operands;
  if (subcommand === "config") {
    const reads = has("--get", "--get-all", "--get-regexp", "--list", "-l") || ["get", "list"].includes(first);
    const writes = operands.length > 1 || has("--unset", "--unset-all", "--remove-section", "--edit", "-e");
    if (reads || !writes || has("--file", "-f")) return undefined;
    return has("--global", "--system") ? "global" : "local";
  }
  const changes = {
    remote: ["add", "remove", "rm", "rename", "set-url", "set-branches"].includes(first),
    branch: has("-u", "--set-upstream-to", "--unset-upstream", "--track", "-t", "-m", "-M", "--move"),
    checkout: has("--track", "-t"),
    switch: has("--track", "-t"),
    push: has("-u", "--set-upstream"),
    submodule: ["add", "init", "deinit", "sync"].includes(first) || has("--init"),
    lfs: first === "install",
  };
  return new Map(Object.entries(changes)).get(subcommand) ? "local" : undefined;
}
