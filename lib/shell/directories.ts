import { isAbsolute } from "node:path";
import type { Directories, ShellCommand } from "./script.ts";

/** Where the shell may be after a command, by its exit status. `&&` follows one and `||` the other. */
export interface Outcome {
  passed: Directories;
  failed: Directories;
}

const MAX_DIRECTORIES = 32;
// After one of these builtins the directory counts as unknown.
const MAY_CHANGE_DIRECTORY = ["pushd", "popd", "eval", "source", ".", "builtin", "command"];

/** The outcome of a command whose exit status makes no difference to the directory. */
export function eitherWay(directories: Directories): Outcome {
  return { passed: directories, failed: directories };
}

export function union(one: Directories, other: Directories): Directories {
  if (!one || !other) return undefined;
  const all = [...new Set([...one, ...other])];
  return all.length > MAX_DIRECTORIES ? undefined : all;
}

export function outcomeOf({ name, args, directories }: ShellCommand): Outcome {
  if (name && (name.kind !== "literal" || MAY_CHANGE_DIRECTORY.includes(name.value))) return eitherWay(undefined);
  if (name?.value !== "cd") return eitherWay(directories);
  const [target, ...extra] = args[0]?.value === "--" ? args.slice(1) : args;
  const plain = target?.kind === "literal" && extra.length === 0 && /^[^-]/.test(target.value);
  return { passed: plain ? enter(directories, target.value) : undefined, failed: directories };
}

function enter(directories: Directories, target: string): Directories {
  if (isAbsolute(target)) return [target];
  if (process.env.CDPATH && !/^\.\.?(?:\/|$)/.test(target)) return undefined;
  return directories?.map((directory) => (directory === "." ? target : `${directory}/${target}`));
}
